package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpHeaders;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What the server answered, with the assertions that most tests make of it. */
@SuppressWarnings("ArrayRecordComponent")
record HttpReply(int status, HttpHeaders headers, byte[] body) {
  String text() {
    return new String(body, UTF_8);
  }

  JsonNode json() {
    return JsonMapper.shared().readTree(body);
  }

  String header(String name) {
    return headers.firstValue(name).orElse(null);
  }

  HttpReply expect(int expected) {
    assertThat(status).as(this::text).isEqualTo(expected);
    return this;
  }

  JsonNode ok() {
    return expect(200).json();
  }

  /** Asserts a problem document whose detail has all the given parts. */
  JsonNode problem(int expected, String... inDetail) {
    JsonNode problem = expect(expected).json();
    assertThat(header("Content-Type")).isEqualTo("application/problem+json");
    assertThat(problem.get("status").intValue()).isEqualTo(expected);
    assertThat(problem.get("detail").stringValue()).isNotBlank();
    for (String part : inDetail) {
      assertThat(problem.get("detail").stringValue()).contains(part);
    }
    return problem;
  }

  List<String> hitIds() {
    return ids(ok().get("hits"));
  }

  /** A bulk reply's upserted, updated, deleted, failed and lines_applied. */
  List<Integer> counts() {
    JsonNode json = json();
    return List.of("upserted", "updated", "deleted", "failed", "lines_applied").stream()
        .map(name -> json.required(name).intValue())
        .toList();
  }

  static List<String> ids(JsonNode records) {
    return records.valueStream().map(record -> record.get("id").stringValue()).toList();
  }
}
