package dev.winnow.server;

import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.record;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of large request is charged. {@code SmallHeapIT} shows that the charges suffice. */
class MemoryTest {
  private static final int POOL = 1 << 20;

  @TempDir Path data;

  private static String filter(int values) {
    return IntStream.range(0, values)
        .mapToObj(Integer::toString)
        .collect(joining(",", "{'n':{'$in':[", "]}}"));
  }

  @Test
  void aSmallBodyThatParsesToMoreThanAnyRequestMayTakeGets413OnEveryRoute() throws IOException {
    String filter = "'filter':" + filter(30_000);
    String search = "{'vector':[1,0,0,0]," + filter + "}";
    try (var api = TestServer.start(data, o -> o.set(ServerOption.REQUEST_MEMORY, (long) POOL))) {
      api.bulk("", "{'id':'a','vector':[1,0,0,0],'metadata':{'n':7}}", record(1)).ok();
      assertThat(search.length()).isLessThan(POOL / 5);
      api.post("/search", search).problem(413, "3 MiB");
      api.post("/search/batch", "{'searches':[" + search + "]}").problem(413, "3 MiB");
      for (String route : new String[] {"/count", "/delete", "/tune"}) {
        api.post(route, "{" + filter + "}").problem(413, "3 MiB");
      }

      // Each tree is given back once it is parsed, so many lists fit where one long one does not.
      String one = "{'vector':[1,0,0,0],'filter':" + filter(3_000) + "}";
      api.post("/search/batch", "{'searches':[" + (one + ",").repeat(9) + one + "]}").ok();
      assertThat(api.count("")).isEqualTo(2);
      await("the memory back", () -> api.metric("winnow_request_memory_bytes") == 0);
    }
  }

  @Test
  void aLongLineIsChargedWhileItArrivesAndNotForTheLifeOfItsStream() throws IOException {
    String charged = "winnow_request_memory_bytes";
    try (var api = TestServer.start(data);
        Wire feed = api.connect().beginChunked("POST /bulk")) {
      feed.chunk("{'id':'a','vector':[1,0,0,0],'text':'" + "y".repeat(900_000));
      await("the charge", () -> api.metric(charged) > 900_000);
      feed.chunk("'}\n");
      await("its return", () -> api.metric(charged) < 100_000);
      assertThat(feed.chunk("").reply().expect(200).counts()).containsExactly(1, 0, 0, 0, 1);
    }
  }

  @Test
  void anExportThatFindsNoMemoryIsRefusedBeforeItsFirstByte() throws IOException {
    int pool = 16 << 20;
    try (var api = TestServer.start(data, o -> o.set(ServerOption.REQUEST_MEMORY, (long) pool))) {
      api.bulk("", "{'id':'a','vector':[1,0,0,0],'text':'" + "y".repeat(500_000) + "'}").ok();
      RequestMemory memory = api.server.capacity().requestMemory;
      try (RequestMemory.Account largest = memory.open();
          RequestMemory.Account rest = memory.open()) {
        largest.charge(3L * pool);
        rest.charge(pool + RequestMemory.FREE_BYTES);
        api.get("/export").problem(429, "memory");
      }
      assertThat(api.get("/export").expect(200).text()).hasLineCount(1);
    }
  }
}
