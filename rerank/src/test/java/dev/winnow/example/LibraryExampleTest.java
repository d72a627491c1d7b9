package dev.winnow.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class LibraryExampleTest {
  @Test
  void findsTheNearestRowsInOrder(@TempDir Path path) throws IOException {
    LibraryExample.index(path, IntStream.range(0, 30).mapToObj(row -> onCircle(row)).toList());

    try (Directory directory = new MMapDirectory(path);
        DirectoryReader reader = DirectoryReader.open(directory)) {
      assertThat(LibraryExample.nearest(new IndexSearcher(reader), onCircle(7.3), 3))
          .containsExactly(7, 8, 6);
      assertThat(directory.listAll()).anyMatch(file -> file.endsWith(".wvo"));
    }
  }

  @Test
  void thePageShowsThisCode() throws IOException {
    String source =
        Files.readString(Path.of("src/test/java/dev/winnow/example/LibraryExample.java"));
    List<String> blocks =
        Pattern.compile("(?s)```java\n(.*?)```")
            .matcher(Files.readString(Path.of("../docs/library.md")))
            .results()
            .map(block -> block.group(1).strip().replaceAll("\\s+", " "))
            .toList();

    assertThat(source.replaceAll("\\s+", " ")).contains(blocks);
    assertThat(blocks).hasSize(2);
  }

  private static float[] onCircle(double step) {
    float[] vector = new float[64];
    vector[0] = (float) Math.cos(step / 5);
    vector[1] = (float) Math.sin(step / 5);
    return vector;
  }
}
