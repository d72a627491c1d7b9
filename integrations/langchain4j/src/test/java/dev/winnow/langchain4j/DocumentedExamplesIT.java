package dev.winnow.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.client.WinnowClient;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class DocumentedExamplesIT {
  @RegisterExtension static final RunningServer server = new RunningServer();

  private static final String PROGRAM =
      """
      import dev.langchain4j.data.document.Metadata;
      import dev.langchain4j.data.embedding.Embedding;
      import dev.langchain4j.data.segment.TextSegment;
      import dev.langchain4j.store.embedding.*;
      import dev.langchain4j.store.embedding.filter.MetadataFilterBuilder;
      import dev.winnow.client.*;
      import dev.winnow.langchain4j.*;
      import java.io.*;
      import java.util.*;

      public class Examples {
        public static void run(String url, String key, PrintStream out) throws IOException {
          EXAMPLES
        }
      }
      """;

  @Test
  void theExamplesOfTheJavaPageRun(@TempDir Path classes) throws Exception {
    String examples =
        Pattern.compile("```java\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../../docs/java.md")))
            .results()
            .map(block -> block.group(1))
            .collect(Collectors.joining())
            .replace('"' + WinnowClient.DEFAULT_URL + '"', "url")
            .replace("System.getenv(\"WINNOW_API_KEY\")", "key")
            .replace("System.out", "out");
    assertThat(examples).as("reaches only the test's server").doesNotContain("://", "DEFAULT_URL");
    Path source =
        Files.writeString(classes.resolve("Examples.java"), PROGRAM.replace("EXAMPLES", examples));
    var output = new ByteArrayOutputStream();
    String classPath = System.getProperty("java.class.path");
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, output, output, "-proc:none", "-cp", classPath, source.toString());
    assertThat(status).as(output.toString(StandardCharsets.UTF_8)).isZero();

    output.reset();
    URL[] path = {classes.toUri().toURL()};
    try (var loader = new URLClassLoader(path, getClass().getClassLoader());
        var out = new PrintStream(output, true, StandardCharsets.UTF_8)) {
      loader
          .loadClass("Examples")
          .getMethod("run", String.class, String.class, PrintStream.class)
          .invoke(null, server.client().url().toString(), RunningServer.KEY, out);
    }
    assertThat(output.toString(StandardCharsets.UTF_8))
        .matches("a 0\\.99\\d+ red fox\nb\n2: .*dimensions.*\nred fox\n");
    assertThat(server.client().collection("docs-copy").count()).isEqualTo(2);
  }
}
