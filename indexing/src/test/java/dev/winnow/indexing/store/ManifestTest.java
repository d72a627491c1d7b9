package dev.winnow.indexing.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.DataMark;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.recall.RecallCurve;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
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

  @Test
  void aNarrowDoubtIsStored() throws IOException {
    Effort loose = Effort.forRecall(0.98);
    var point = new RecallCurve.Point(0.98, loose.withDoubt(2), loose, 0.99, 0.98);
    var calibration =
        new Calibration(
            List.of(new RecallCurve(10, List.of(point))),
            Calibration.Source.QUERIES,
            100,
            Instant.EPOCH,
            new DataMark(Set.of("_0"), 1));
    var manifest = new Manifest(new CollectionSpec(8, Metric.COSINE, 1), calibration);

    assertThat(Manifest.fromJson(manifest.toJson(), "collection.json").calibration())
        .isEqualTo(calibration);
  }
}
