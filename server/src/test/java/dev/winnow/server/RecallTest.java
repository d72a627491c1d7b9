package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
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
  void aSearchsOwnSettingsComeFirstThenTheCollectionsRecall() {
    String at = loaded(", 'recall': 0.6, 'bits': 1", 600);
    int low = reads(at, "");
    int high = reads(at, ", 'recall': 0.999");
    assertThat(low).isLessThan(high / 2);
    assertThat(profile(at, "").get("rounds").intValue()).isBetween(1, 3);
    assertThat(profile(at, "").get("capped").booleanValue()).isFalse();

    assertThat(reads(at, ", 'oversample': 3")).isEqualTo(30);

    JsonNode changed = api.call("PATCH", at, "{'recall': 0.999}").ok();
    assertThat(changed.get("recall").doubleValue()).isEqualTo(0.999);
    assertThat(reads(at, "")).isGreaterThan(2 * low);
  }

  @Test
  void tuneAimsForTheCollectionsRecallAndApplyReplacesIt() {
    String at = loaded(", 'recall': 0.6", 600);
    assertThat(api.post(at + "/tune", "{}").ok().get("target").doubleValue()).isEqualTo(0.6);
    api.post(at + "/tune", "{'apply': true, 'filter': {'a': 1}}").problem(400, "cannot go with");

    api.post(at + "/tune", "{'target': 0.95, 'apply': true}").ok();
    JsonNode info = api.get(at).ok();
    assertThat(info.get("recall").doubleValue()).isEqualTo(0.95);
    assertThat(info.at("/measured_recall/source").stringValue()).isEqualTo("tune");
  }

  @Test
  void narrowVectorsGetMoreBits() {
    Map.of(128, 4, 384, 2, 768, 1)
        .forEach(
            (dimensions, bits) -> {
              String settings = "{'dimensions': " + dimensions + "}";
              assertThat(api.call("PUT", api.fresh(), settings).ok().get("bits").intValue())
                  .isEqualTo(bits);
            });
  }

  @Test
  @Tag("slow")
  void aRunningServerCalibratesAGraphOnItsRecordsAndThenOnRealQueries() {
    String at = loaded(", 'recall': 0.8", 20_000);
    api.post(at + "/compact", "").ok();
    Supplier<String> source = () -> api.get(at).ok().at("/measured_recall/source").asString("");
    TestServer.await("a calibration on records", () -> source.get().equals("records"));

    Supplier<String> fresh =
        () ->
            "{'profile': true, 'vector': '"
                + TestServer.base64(TestServer.randomVector(random, DIMENSIONS))
                + "'";
    for (int i = 0; i < 120; i++) {
      api.post(at + "/search", fresh.get() + "}").ok();
    }
    TestServer.await("a calibration on queries", () -> source.get().equals("queries"));

    long found = 0;
    long visited = 0;
    for (int i = 0; i < 100; i++) {
      String search = fresh.get();
      JsonNode reply = api.post(at + "/search", search + "}").ok();
      double tenth =
          api.post(at + "/search", search + ", 'exact': true}")
              .ok()
              .at("/hits/9/score")
              .doubleValue();
      found +=
          reply
              .get("hits")
              .valueStream()
              .filter(hit -> hit.get("score").doubleValue() >= tenth)
              .count();
      visited += reply.at("/profile/visited").longValue();
    }
    assertThat(found / 1000.0).isBetween(0.76, 0.88);
    assertThat(visited / 100).as("a walk, not a scan").isLessThan(5000);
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
