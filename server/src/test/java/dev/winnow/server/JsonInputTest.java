package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JsonInputTest {
  private static <T> T readField(String value, AtomicLong charged, JsonInput.Shape<T> shape) {
    byte[] body = ("\uFEFF {\"field\": " + value + " }").getBytes(UTF_8);
    return JsonInput.readBody(
        body,
        body.length,
        charged::addAndGet,
        in -> {
          in.nextField();
          T read = shape.read(in);
          in.nextField();
          return read;
        });
  }

  private static long charged(String value, JsonInput.Shape<?> shape) {
    var charged = new AtomicLong();
    readField(value, charged, shape);
    return charged.get();
  }

  private static String array(int length, String element) {
    return IntStream.range(0, length).mapToObj(element::formatted).collect(joining(",", "[", "]"));
  }

  @Test
  void whateverIsReadIsChargedAtLeastTheHeapThatItHolds() {
    assertThat(charged(array(1_000, "%d"), in -> in.list(1_000, in::id))).isGreaterThan(48_000);
    assertThat(charged(array(1_000, "%d"), VectorReader::read)).isGreaterThan(4_000);
    assertThat(charged('"' + "ā".repeat(1_000) + '"', JsonInput::string)).isGreaterThan(2_000);
    assertThat(charged("{\"a\":" + array(1_000, "{\"k\":%d}") + "}", JsonInput::object))
        .isGreaterThan(250_000);
    assertThat(charged("{\"a\":{\"$in\":" + array(1_000, "\"value%d\"") + "}}", JsonInput::filter))
        .isGreaterThan(8_000);
  }

  @Test
  void aFiltersExcerptIsItsOwnSpelling() {
    String filter = "{\"é\": {\"$gt\": 1}}";
    String excerpt =
        readField(
            filter,
            new AtomicLong(),
            in -> {
              in.filter();
              return in.filterExcerpt();
            });
    assertThat(excerpt).isEqualTo(filter);
  }

  @Test
  void theParserForgetsTheKeysOfEarlierRequests() {
    String object = "{\"" + "k".repeat(40_000) + "\": 1}";
    String padded = " ".repeat(2 << 20) + "{}";
    // A key that is remembered comes back as the same string.
    readField(padded, new AtomicLong(), JsonInput::object);
    String first = keyOf(object);
    assertThat(keyOf(object)).isSameAs(first);
    readField(padded, new AtomicLong(), JsonInput::object);
    assertThat(keyOf(object)).isNotSameAs(first);
  }

  private static String keyOf(String object) {
    return readField(object, new AtomicLong(), JsonInput::object).propertyNames().iterator().next();
  }
}
