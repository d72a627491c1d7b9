package dev.winnow.indexing.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.lucene.codecs.DocValuesFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.CheckIndex;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.Term;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.BytesRef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnsFormatTest {
  @TempDir Path path;

  /** Writes documents over several segments, deletes some, merges, and returns what is left. */
  private static List<BytesRef> write(Directory directory, int documents) throws IOException {
    DocValuesFormat format = new Winnow1ColumnsFormat(Set.of("resident"));
    LogDocMergePolicy keepsOrder = new LogDocMergePolicy();
    keepsOrder.setNoCFSRatio(0);
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setMergePolicy(keepsOrder)
            .setMaxBufferedDocs(documents / 4)
            .setCodec(
                new Lucene104Codec() {
                  @Override
                  public DocValuesFormat getDocValuesFormatForField(String field) {
                    return format;
                  }
                });
    Random random = new Random(3);
    List<BytesRef> kept = new ArrayList<>();
    try (IndexWriter writer = new IndexWriter(directory, config)) {
      for (int i = 0; i < documents; i++) {
        byte[] value = new byte[i % 5 == 0 ? 0 : 1 + random.nextInt(512)];
        random.nextBytes(value);
        boolean doomed = i % 7 == 3;
        Document document = new Document();
        document.add(new StringField("doomed", String.valueOf(doomed), Field.Store.NO));
        if (value.length > 0) {
          document.add(new BinaryDocValuesField("resident", new BytesRef(value)));
          document.add(new BinaryDocValuesField("disk", new BytesRef(value)));
        }
        writer.addDocument(document);
        if (!doomed) {
          kept.add(new BytesRef(value));
        }
      }
      writer.deleteDocuments(new Term("doomed", "true"));
      writer.forceMerge(1);
    }
    return kept;
  }

  // Small chunks stand for a file so large that Lucene maps it in pieces.
  @ParameterizedTest
  @ValueSource(longs = {1 << 14, 1 << 30})
  void valuesSurviveDeletesAndMerges(long chunkBytes) throws IOException {
    try (Directory directory = new MMapDirectory(path, chunkBytes)) {
      List<BytesRef> expected = write(directory, 2000);
      try (DirectoryReader reader = DirectoryReader.open(directory)) {
        LeafReader leaf = reader.leaves().getFirst().reader();
        for (String field : List.of("resident", "disk")) {
          Column column = Column.of(leaf, field);
          for (int doc = expected.size() - 1; doc >= 0; doc--) {
            assertThat(column.get(doc)).isEqualTo(expected.get(doc));
            assertThat(column.range(doc) != null)
                .isEqualTo(field.equals("disk") && expected.get(doc).length > 0);
          }
        }
        assertThat(Column.of(leaf, "disk").ramBytes()).isLessThan(3L * leaf.maxDoc());
        assertThat(Column.of(leaf, "absent")).isNull();
      }
      try (CheckIndex checker = new CheckIndex(directory)) {
        checker.setLevel(CheckIndex.Level.MIN_LEVEL_FOR_SLOW_CHECKS);
        assertThat(checker.checkIndex().clean).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".wcm", ".wcd"})
  void damageIsReported(String extension) throws IOException {
    try (Directory directory = new MMapDirectory(path);
        Stream<Path> files = writtenFiles(directory)) {
      Path file = files.filter(f -> f.toString().endsWith(extension)).findFirst().orElseThrow();
      byte[] good = Files.readAllBytes(file);
      for (int at = 0; at < good.length; at += at < 120 ? 3 : 97) {
        byte[] bad = good.clone();
        bad[at] ^= (byte) 0x80;
        Files.write(file, bad);
        assertThatIOException()
            .as("byte %d", at)
            .isThrownBy(
                () -> {
                  try (DirectoryReader reader = DirectoryReader.open(directory)) {
                    reader.leaves().getFirst().reader().checkIntegrity();
                  }
                });
      }
    }
  }

  @Test
  void aFlippedByteSpoilsOnlyTheValueThatHoldsIt() throws IOException {
    try (Directory directory = new MMapDirectory(path)) {
      List<BytesRef> expected = write(directory, 200);
      String name =
          Stream.of(directory.listAll()).filter(f -> f.endsWith(".wcd")).findAny().orElseThrow();
      byte[] bytes = Files.readAllBytes(path.resolve(name));
      bytes[bytes.length / 2] ^= 1;
      Files.write(path.resolve(name), bytes);

      List<String> failures = new ArrayList<>();
      try (DirectoryReader reader = DirectoryReader.open(directory)) {
        Column column = Column.of(reader.leaves().getFirst().reader(), "disk");
        for (int doc = 0; doc < expected.size(); doc++) {
          assertThat(column.length(doc)).isEqualTo(expected.get(doc).length);
          try {
            assertThat(column.get(doc)).isEqualTo(expected.get(doc));
          } catch (CorruptIndexException e) {
            failures.add(e.getMessage());
          }
        }
      }
      assertThat(failures).singleElement().asString().contains(name);
    }
  }

  private Stream<Path> writtenFiles(Directory directory) throws IOException {
    write(directory, 20);
    return Stream.of(directory.listAll()).map(path::resolve);
  }
}
