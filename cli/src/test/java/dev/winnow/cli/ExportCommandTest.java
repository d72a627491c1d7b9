package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.junit.jupiter.api.Test;

final class ExportCommandTest {
  @Test
  void idMovesToTheActionAndEverythingElseKeepsItsSpelling() throws IOException {
    String export =
        """
        {"id":"a\\"\\n文","vector":[-0.0,1.0E-7],"text":"x\\ny"}
        {"vector":[1,2],"metadata":{"id":[{"n":9007199254740993}],"p":0.10000000000000000001},"id":"7"}
        """;
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ExportCommand.toOpenSearch(new ByteArrayInputStream(export.getBytes(UTF_8)), "docs", out);

    assertThat(out.toString(UTF_8))
        .isEqualTo(
            """
            {"index":{"_index":"docs","_id":"a\\"\\n文"}}
            {"vector":[-0.0,1.0E-7],"text":"x\\ny"}
            {"index":{"_index":"docs","_id":"7"}}
            {"vector":[1,2],"metadata":{"id":[{"n":9007199254740993}],"p":0.10000000000000000001}}
            """);
  }
}
