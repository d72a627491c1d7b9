package dev.winnow.server;

import static dev.winnow.server.TestServer.KEY;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangeLogTest {
  @TempDir Path data;

  @Test
  void aServerWithoutKeysNamesNone() throws IOException {
    try (var log = new CapturedLog();
        TestServer api = TestServer.start(data)) {
      api.bulk("", TestServer.record(1)).ok();
      assertThat(log.text()).contains("created collection default; by a caller with no key from");
    }
  }

  @Test
  void eachChangeIsLoggedOnceWithWhoMadeItAndRefusalsAreNot() throws IOException {
    String[] key = TestServer.bearer(KEY);
    try (var log = new CapturedLog()) {
      try (TestServer api = TestServer.start(data, options -> options.apiKey(KEY))) {
        api.call("PUT", "/collections/a", "{'dimensions':4}", key).ok();
        api.call("PUT", "/collections/a", "{'dimensions':4}", key).ok();
        String[] token = api.token("{'collections':['b'],'access':'write'}");
        api.post("/collections/b/bulk", TestServer.record(1), token).ok();
        api.post("/collections/b/bulk", TestServer.record(2), token).ok();
        String replace = "{'filter':{'x':1},'records':[" + TestServer.record(1) + "]}";
        api.post("/collections/c/replace", replace, key).ok();
        byte[] tar = api.sendUnchecked("GET", "/collections/b/snapshot", new byte[0], key).body();
        api.send("PUT", "/collections/d/snapshot", tar, key).ok();
        api.call("PUT", "/aliases/live", "{'collection':'a'}", key).ok();
        api.call("DELETE", "/collections/a", "", key).expect(409);
        api.call("DELETE", "/aliases/live", "", key).ok();
        api.call("DELETE", "/collections/a", "", key).ok();
      }

      String byKey = "; by API key from 127.0.0.1";
      assertThat(log.text().lines().filter(line -> line.contains("ChangeLog")))
          .map(line -> line.replaceFirst(".* - ", ""))
          .containsExactly(
              "created collection a" + byKey,
              "created collection b; by write token from 127.0.0.1",
              "created collection c" + byKey,
              "restored collection d" + byKey,
              "set alias live to collection a" + byKey,
              "dropped alias live" + byKey,
              "dropped collection a" + byKey,
              "stopping",
              "stopped");
      assertThat(log.text()).doesNotContain(KEY);
    }
  }
}
