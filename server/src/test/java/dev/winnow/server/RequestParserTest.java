package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.JsonToken;

class RequestParserTest {
  private static RequestParser atFirstToken(String json) {
    byte[] utf8 = json.getBytes(UTF_8);
    RequestParser parser = RequestParser.open(utf8, 0, utf8.length);
    parser.nextToken();
    return parser;
  }

  @Test
  void everyNumberBecomesTheFloatThatTheJdkMakesOfIt() {
    var random = new Random(1);
    var numbers =
        new ArrayList<>(
            List.of(
                "0",
                "-0",
                "-0.0",
                "0e999",
                "1E+2",
                "1e-60",
                "16777217",
                "3.4028235e38",
                "0.000000000000000000000000"));
    while (numbers.size() < 200_000) {
      float value =
          random.nextBoolean()
              ? (float) random.nextGaussian() / 30
              : Float.intBitsToFloat(random.nextInt());
      if (Float.isFinite(value) && Math.abs(value) < 1e38) {
        // Just beside the middle of two floats, rounding twice would pick the wrong one.
        var halfway = new BigDecimal(((double) value + Math.nextUp(value)) / 2);
        numbers.add(halfway.round(new MathContext(random.nextInt(1, 25))).toString());
        numbers.add(Float.toString(value));
        numbers.add(Double.toString(value));
      }
    }
    try (RequestParser parser = atFirstToken(numbers.toString())) {
      float[] values = parser.plainFloats(numbers.size());
      assertThat(values).hasSameSizeAs(numbers);
      for (int i = 0; i < values.length; i++) {
        assertThat(Float.floatToIntBits(values[i]))
            .as(numbers.get(i))
            .isEqualTo(Float.floatToIntBits(Float.parseFloat(numbers.get(i))));
      }
      assertThat(parser.nextToken()).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "01]", "+1]", "-]", "1.]", ".5]", "1e]", "1e+]", "1f]", "1,]", "1 2]", "1}", "1", "NaN]",
        "1e39]", "1,2,3]", "1,\n2]"
      })
  void anythingElseIsLeftToJackson(String rest) {
    try (RequestParser parser = atFirstToken("[7," + rest)) {
      assertThat(parser.plainFloats(3)).isNull();
      assertThat(parser.nextToken()).isEqualTo(JsonToken.VALUE_NUMBER_INT);
      assertThat(parser.getIntValue()).isEqualTo(7);
    }
  }

  @Test
  void base64IsReadInPlaceUnlessItHasEscapesOrIsTooLong() {
    try (RequestParser parser = atFirstToken("\"AAAAAAAAAA//\" true")) {
      assertThat(parser.plainBase64(11)).isNull();
      assertThat(parser.plainBase64(12).remaining()).isEqualTo(9);
      assertThat(parser.nextToken()).isEqualTo(JsonToken.VALUE_TRUE);
    }
    try (RequestParser parser = atFirstToken("\"AA\\/A\"")) {
      assertThat(parser.plainBase64(100)).isNull();
      assertThat(parser.getString()).isEqualTo("AA/A");
    }
  }
}
