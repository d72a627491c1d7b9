package dev.winnow.server;

import static dev.winnow.server.TestServer.base64;
import static dev.winnow.server.TestServer.concat;
import static dev.winnow.server.TestServer.gzip;
import static dev.winnow.server.TestServer.utf8;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Damages good bodies at random. {@code -Dseed=N} tries other damage. */
@Timeout(300)
@Tag("slow")
class MutationTest extends SharedServerTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final String VECTOR = "'vector':'" + base64(1, 2, 3, 4) + "'";
  private static final String FILTER =
      "'filter':{'$or':[{'a':{'$gte':1.5}},{'b.c':{'$in':['x',2]}}],'t':{'$lt':'2025-03-01'}}";
  private static final byte[] LINES =
      utf8(
          """
          {'id':'a','vector':[0.5,-1e-3,2,0],'text':'é fox','metadata':{'a':2.5,'b':{'c':['x']}}}
          {'id':7,%s}
          {'op':'update','id':'a','metadata':{'a':null,'t':'2024-01-01T00:00:00Z'}}
          {'op':'delete','id':7}
          """
              .formatted(VECTOR));

  private record Call(String method, String route, String body) {}

  private static final List<Call> CALLS =
      List.of(
          new Call(
              "POST", "/search", "{'vector':[1,0,0,0],'k':3,'oversample':2,'ef':9," + FILTER + "}"),
          new Call("POST", "/search", "{'id':'a','text':'fox','group_by':'a','include':['text']}"),
          new Call(
              "POST",
              "/search/batch",
              "{'searches':[{" + VECTOR + ",'min_score':0.1},{'id':'a'}]}"),
          new Call("POST", "/rerank", "{" + VECTOR + ",'ids':['a',7],'k':1,'prefetch':'always'}"),
          new Call("POST", "/tune", "{'k':1,'target':0.9,'queries':[[1,0,0,0]],'apply':false}"),
          new Call("POST", "/get", "{'ids':['a',7],'include':['vector','metadata']}"),
          new Call("POST", "/count", "{" + FILTER + "}"),
          new Call("POST", "/delete", "{'ids':['b',8]}"),
          new Call("POST", "/replace", "{" + FILTER + ",'records':[{'id':9," + VECTOR + "}]}"),
          new Call("POST", "/update", "{" + FILTER + ",'metadata':{'b':{'c':null},'n':1}}"),
          new Call("PUT", "", "{'dimensions':4,'metric':'cosine','bits':1}"));

  private static final Pattern VALUE =
      Pattern.compile("\"[^\"]*\"|[-\\d.e]+|\\[[^\\[]*?]|\\{[^{]*?}");
  private static final List<String> AWKWARD =
      List.of(
          ("null true [] {} [[]] '' 0 -0 -1 NaN -Infinity 1e999999999 1e-9999999999 0e9999999999 "
                  + "2147483648 -9223372036854775809 '\\ud800' '\\u0000' '$x' '.' '%s%n' '===='")
              .split(" ", -1));

  private static byte[] mutate(byte[] original, Random random) {
    String text = new String(original, ISO_8859_1);
    for (int edits = 1 + random.nextInt(2); edits > 0 && !text.isEmpty(); edits--) {
      int from = random.nextInt(text.length());
      int to = Math.min(text.length(), from + 1 + random.nextInt(8));
      List<MatchResult> values = VALUE.matcher(text).results().toList();
      String replacement;
      if (random.nextBoolean() && !values.isEmpty()) {
        MatchResult value = values.get(random.nextInt(values.size()));
        from = value.start();
        to = value.end();
        replacement = AWKWARD.get(random.nextInt(AWKWARD.size())).replace('\'', '"');
      } else {
        replacement =
            switch (random.nextInt(4)) {
              case 0 -> "";
              case 1 -> text.substring(from, to).repeat(2 + random.nextInt(300));
              case 2 -> (char) random.nextInt(256) + text.substring(from + 1, to);
              default -> {
                to = text.length();
                yield "";
              }
            };
      }
      text = text.substring(0, from) + replacement + text.substring(to);
    }
    return text.getBytes(ISO_8859_1);
  }

  @Test
  void damagedRequestsGetOnlyTheDocumentedReplies() {
    Random random = new Random(SEED);
    String c = api.fresh();
    api.send("POST", c + "/bulk", LINES).ok();
    Set<Integer> statuses = new HashSet<>();
    for (int i = 0; i < 1_500; i++) {
      Call call = CALLS.get(i % CALLS.size());
      byte[] body = mutate(utf8(call.body), random);
      statuses.add(documented(api.sendUnchecked(call.method, c + call.route, body), body));
    }
    for (int i = 0; i < 300; i++) {
      String encoding = i % 3 == 0 ? "gzip" : "identity";
      byte[] body = mutate(i % 3 == 0 ? gzip(LINES) : LINES, random);
      HttpReply reply =
          api.sendUnchecked("POST", c + "/bulk?refresh=false", body, "Content-Encoding", encoding);
      statuses.add(documented(reply, body));
      assertThat(reply.counts()).hasSize(5);
    }
    assertThat(statuses).contains(200, 400, 422);
    // Whatever was taken must also come out, and go in again.
    api.send("POST", api.fresh() + "/bulk", api.get(c + "/export").expect(200).body()).ok();
  }

  private static int documented(HttpReply reply, byte[] request) {
    assertThat(reply.status())
        .as(() -> new String(request, ISO_8859_1) + " -> " + reply.text())
        .isIn(200, 400, 404, 409, 422);
    assertThat(reply.json().isObject()).isTrue();
    return reply.status();
  }

  @Test
  void theBulkReaderNeverThrowsOrAllocatesOutOfProportion() throws IOException {
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Random random = new Random(SEED);
    int refusals = 0;
    for (int i = 0; i < 20_000; i++) {
      // A clean first line, since a damaged one may pass for UTF-16 and end the request.
      byte[] body = concat(utf8("\n"), mutate(LINES, random));
      long before = threads.getCurrentThreadAllocatedBytes();
      for (var lines =
              new BulkLines(new ByteArrayInputStream(body), BulkLines.MAX_LINE_BYTES, _ -> {});
          lines.advance(); ) {
        for (BulkRecords.Entry entry : BulkRecords.read(lines.number(), lines.bytes())) {
          refusals += entry instanceof BulkRecords.Refused ? 1 : 0;
        }
      }
      // Loading classes is counted too, hence the room.
      assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(16 << 20);
    }
    assertThat(refusals).isGreaterThan(5_000);
  }

  @Test
  void gzipCutOrChangedAnywhereIsNeverTakenForOtherContent() throws IOException {
    byte[] member = gzip(LINES);
    byte[] two = concat(member, member);
    for (int length = 1; length < two.length; length++) {
      byte[] cut = Arrays.copyOf(two, length);
      if (length != member.length) {
        assertThatThrownBy(() -> gunzip(cut)).hasMessageContaining("cut short");
      }
    }
    for (int bit = 0; bit < 8 * two.length; bit++) {
      byte[] changed = two.clone();
      changed[bit / 8] ^= (byte) (1 << (bit % 8));
      try {
        assertThat(gunzip(changed)).isEqualTo(concat(LINES, LINES));
      } catch (Problem refusal) {
        assertThat(refusal.status).isEqualTo(400);
      }
    }
  }

  @Test
  void gzipHeadersMayCarryEveryOptionalField() throws IOException {
    byte[] member = gzip(LINES);
    byte[] header = Arrays.copyOf(member, 10);
    header[3] = 2 | 4 | 8 | 16;
    header = concat(header, "\2\0xxname\0comment\0".getBytes(ISO_8859_1));
    var crc = new CRC32();
    crc.update(header);
    byte[] checksum = {(byte) crc.getValue(), (byte) (crc.getValue() >> 8)};
    byte[] rest = Arrays.copyOfRange(member, 10, member.length);
    assertThat(gunzip(concat(concat(header, checksum), rest))).isEqualTo(LINES);
  }

  private static byte[] gunzip(byte[] compressed) throws IOException {
    try (InputStream in = GzipBody.open(new ByteArrayInputStream(compressed))) {
      return in.readAllBytes();
    }
  }
}
