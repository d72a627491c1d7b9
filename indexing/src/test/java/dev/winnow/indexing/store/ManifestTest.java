package dev.winnow.indexing.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class ManifestTest {
  @ParameterizedTest
  @CsvSource({"0.9, 0.9", "1, 0.999", "0.2, 0.5"})
  void theTargetOfAStoredTunedSettingBecomesTheRecall(double target, double recall)
      throws IOException {
    ObjectNode json = Manifest.of(new CollectionSpec(8, Metric.COSINE, 1)).toJson();
    json.putObject("search_defaults").put("k", 10).put("ef", 100).put("target", target);
    Manifest opened = Manifest.fromJson(json, "collection.json");
    assertThat(opened.settings().recall()).isEqualTo(recall);
    assertThat(opened.toJson().has("search_defaults")).isFalse();
  }
}
