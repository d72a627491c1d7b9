package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class RecallTest extends SharedServerTest {
  private static final int DIMENSIONS = 64;

  private final Random random = new Random(5);
  private final String query =
      "'vector': '" + TestServer.base64(TestServer.randomVector(random, DIMENSIONS)) + "'";

  private String loaded(String settings, int records) {
    String at = api.fresh();
    api.call("PUT", at, "{'dimensions': 64" + settings + "}").ok();
    String[] lines = new String[records];
    for (int i = 0; i < records; i++) {
      String vector = TestServer.base64(TestServer.randomVector(random, DIMENSIONS));
      lines[i] = "{'id': '%d', 'vector': '%s'}".formatted(i, vector);
    }
    api.bulk(at, lines).ok();
    return at;
  }

  private JsonNode profile(String at, String fields) {
    return api.post(at + "/search", "{" + query + ", 'profile': true" + fields + "}")
        .ok()
        .get("profile");
  }

  private int reads(String at, String fields) {
    return profile(at, fields).get("candidates").intValue();
  }

  @Test
  void aSearchsOwnSettingsComeFirstThenTheTunedOneThenTheCollectionsRecall() {
    String at = loaded(", 'recall': 0.6", 600);
    int low = reads(at, "");
    int high = reads(at, ", 'recall': 0.999");
    assertThat(low).isLessThan(high / 2);
    assertThat(profile(at, "").get("rounds").intValue()).isBetween(1, 3);
    assertThat(profile(at, "").get("capped").booleanValue()).isFalse();

    JsonNode best =
        api.post(
                at + "/tune",
                "{'target': 0.97, 'queries': [" + query.substring(10) + "], 'apply': true}")
            .ok()
            .get("best");
    JsonNode tuned = api.get(at).ok().get("tuned");
    assertThat(tuned.get("target").doubleValue()).isEqualTo(0.97);
    assertThat(tuned.get("margin")).isEqualTo(best.get("margin"));
    assertThat(tuned.get("oversample")).isEqualTo(best.get("oversample"));
    assertThat(reads(at, "")).isNotEqualTo(low);
    assertThat(reads(at, ", 'recall': 0.6")).isEqualTo(low);
    assertThat(reads(at, ", 'oversample': 3")).isEqualTo(30);

    JsonNode changed = api.call("PATCH", at, "{'recall': 0.999}").ok();
    assertThat(changed.get("recall").doubleValue()).isEqualTo(0.999);
    assertThat(changed.has("tuned")).isFalse();
    assertThat(reads(at, "")).isEqualTo(high);
  }

  @Test
  void aRecallThatCannotBeUsedIsRefusedWithTheReason() {
    String at = loaded("", 1);
    assertThat(api.get(at).ok().get("recall").doubleValue()).isEqualTo(0.98);
    for (String recall : List.of("0.49", "1", "98")) {
      api.post(at + "/search", "{" + query + ", 'recall': " + recall + "}")
          .problem(400, "0.5 to 0.999");
      api.call("PATCH", at, "{'recall': " + recall + "}").problem(400, "0.5 to 0.999");
      api.call("PUT", api.fresh(), "{'dimensions': 2, 'recall': " + recall + "}")
          .problem(400, "0.5 to 0.999");
    }
    for (String other : List.of("'oversample': 2", "'ef': 50", "'exact': true")) {
      api.post(at + "/search", "{" + query + ", 'recall': 0.9, " + other + "}")
          .problem(400, "cannot go with");
    }
    api.call("PATCH", at, "{'bits': 2}").problem(400, "bits is fixed");
    api.call("PATCH", at, "{}").problem(400, "recall");
    api.call("PATCH", api.fresh(), "{'recall': 0.9}").problem(404);
  }

  @Test
  void aPutThatLeavesTheNewSettingsOutDoesNotConflict() {
    String at = loaded(", 'recall': 0.9, 'originals': 'float16'", 1);
    assertThat(api.call("PUT", at, "{'dimensions': 64}").ok().get("originals").stringValue())
        .isEqualTo("float16");
    api.call("PUT", at, "{'dimensions': 64, 'originals': 'float32'}").problem(409, "originals");
    api.call("PUT", at, "{'dimensions': 64, 'recall': 0.95}").problem(409, "recall 0.9");
  }

  @Test
  void float16RoundsOnceOnArrivalAndRefusesWhatItCannotHold() {
    String at = api.fresh();
    api.call("PUT", at, "{'dimensions': 2, 'metric': 'dot', 'originals': 'float16'}").ok();
    JsonNode reply =
        api.bulk(
                at,
                "{'id': 'a', 'vector': [0.1, 2049]}",
                "{'id': 'huge', 'vector': [1, 70000]}",
                "{'id': 'tiny', 'vector': [1e-9, 0]}")
            .expect(422)
            .json();
    assertThat(reply.get("upserted").intValue()).isEqualTo(1);
    assertThat(reply.get("errors").toString()).contains("65504", "6.1e-5");
    for (int round = 0; round < 2; round++) {
      JsonNode vector = api.post(at + "/get", "{'ids': ['a']}").ok().at("/records/0/vector");
      assertThat(vector.toString()).isEqualTo("[0.099975586,2048.0]");
      assertThat(
              api.post(at + "/search", "{'vector': [0, 1]}").ok().at("/hits/0/score").doubleValue())
          .isEqualTo(2048);
      api.post(at + "/compact", "").ok();
    }
  }

  @Test
  void theMeasuredRecallAppearsByItselfAndInTheMetrics() {
    String at = loaded(", 'recall': 0.95", 2);
    String label = "{collection=\"" + at.substring(at.lastIndexOf('/') + 1) + "\"}";
    TestServer.await("a measured recall", () -> api.get(at).ok().has("measured_recall"));
    assertThat(api.get(at).ok().at("/measured_recall/queries").intValue()).isEqualTo(2);
    assertThat(api.metric("winnow_recall_measured" + label)).isEqualTo(1);
    assertThat(api.metric("winnow_recall_target" + label)).isEqualTo(0.95);
  }
}
