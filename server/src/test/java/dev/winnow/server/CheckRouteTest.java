package dev.winnow.server;

import static dev.winnow.server.TestServer.record;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class CheckRouteTest {
  private static final String[] WRITER = {"Authorization", "Bearer write"};
  private static final String[] READER = {"Authorization", "Bearer read"};

  @TempDir Path data;

  @Test
  void aCollectionThatCannotBeOpenedIsCheckedByAReaderAndRepairedByAWriter() throws IOException {
    try (var api = TestServer.start(data)) {
      api.bulk("", record(1), record(2)).ok();
      JsonNode sound = api.post("/check", "").ok();
      assertThat(sound.get("files").intValue()).isGreaterThan(5);
      assertThat(sound.get("damaged")).isEmpty();
      api.post("/collections/absent/check", "").problem(404);
    }
    Files.writeString(data.resolve("collections/default/collection.json"), "overwritten");

    try (var api = TestServer.start(data, options -> options.apiKey("write").readKey("read"))) {
      JsonNode found = api.post("/check", "{}", READER).ok();
      assertThat(found.at("/damaged/0/file").stringValue()).isEqualTo("collection.json");
      assertThat(found.get("repaired").booleanValue()).isFalse();
      api.post("/check", "{'repair': true}", READER).problem(403);

      JsonNode repaired = api.post("/check", "{'repair': true}", WRITER).ok();

      assertThat(repaired.get("repaired").booleanValue()).isTrue();
      assertThat(repaired.get("lost").intValue()).isZero();
      assertThat(repaired.get("lost_unknown").booleanValue()).isFalse();
      assertThat(api.get("/collections", READER).ok().get("damaged")).isEmpty();
      assertThat(api.post("/count", "", READER).ok().get("count").intValue()).isEqualTo(2);
    }
  }

  @Test
  void aCollectionPastTheLimitIsRefusedWithTheRemedy() throws IOException {
    try (var api =
        TestServer.start(data, options -> options.set(ServerOption.MAX_COLLECTIONS, 1))) {
      api.bulk("/collections/first", record(1)).ok();
      JsonNode refusal = api.bulk("/collections/second", record(1)).problem(409);
      assertThat(refusal.get("detail").stringValue()).contains("--max-collections");
    }
  }
}
