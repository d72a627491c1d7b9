package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DemandTest {
  private static Demand skim(String json, int depth) {
    byte[] bytes = json.replace('\'', '"').getBytes(UTF_8);
    return Demand.skim(bytes, bytes.length, depth);
  }

  @Test
  void findsTheShortestTimeLimitAndAnyExactSearch() {
    assertThat(skim("{'vector':[1,2], 'timeout_ms' : 25 }", Demand.SINGLE))
        .isEqualTo(new Demand(25, false, 1));
    assertThat(
            skim(
                "{'searches':[{'timeout_ms':9},{'exact':true,'timeout_ms':70},{}]}",
                Demand.BATCHED))
        .isEqualTo(new Demand(9, true, 3));
  }

  @Test
  void missesNoFieldAfterAVectorOfAnyLength() {
    for (int values = 0; values < 24; values++) {
      String array = "{'vector':[1" + ",-0.5,1e-3,22".repeat(values) + "],'timeout_ms':5}";
      String base64 = "{'vector':'" + "A".repeat(values) + "\\'','k':1, 'timeout_ms':5}";
      assertThat(skim(array, Demand.SINGLE)).isEqualTo(new Demand(5, false, 1));
      assertThat(skim(base64, Demand.SINGLE)).isEqualTo(new Demand(5, false, 1));
    }
  }

  @Test
  void takesNoFilterTextOrExponentForATimeLimit() {
    String json =
        "{'filter':{'timeout_ms':1,'exact':true},'text':'é\\',\\'timeout_ms\\':2,','timeout_ms':1e3}";
    assertThat(skim(json, Demand.SINGLE)).isEqualTo(new Demand(0, false, 1));
    for (int end = 0; end < json.length(); end++) {
      assertThat(skim(json.substring(0, end), Demand.SINGLE).timeoutMillis()).isZero();
    }
  }
}
