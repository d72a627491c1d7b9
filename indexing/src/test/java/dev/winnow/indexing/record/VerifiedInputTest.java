package dev.winnow.indexing.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Random;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerifiedInputTest {
  // With these sizes the footer ends a block, straddles two, and lies within one.
  @ParameterizedTest
  @ValueSource(ints = {8176, 8180, 9000})
  void readsAreRightOrRefusedAfterTheFileChanges(int size, @TempDir Path path) throws IOException {
    Random random = new Random(size);
    byte[] content = new byte[size];
    random.nextBytes(content);
    try (Directory directory = new VerifyingDirectory(new MMapDirectory(path))) {
      try (IndexOutput out = directory.createOutput("_0.tim", IOContext.DEFAULT)) {
        out.writeBytes(content, size);
        CodecUtil.writeFooter(out);
      }
      try (IndexInput file = directory.openInput("_0.tim", IOContext.DEFAULT)) {
        for (int i = 0; i < 200; i++) {
          int from = random.nextInt(size);
          int to = random.nextInt(from, size) + 1;
          IndexInput slice = file.slice("part", from, to - from).clone();
          byte[] read = new byte[to - from];
          slice.readBytes(read, 0, read.length);
          assertThat(read).isEqualTo(Arrays.copyOfRange(content, from, to));
          assertThat(file.randomAccessSlice(from, to - from).readByte(to - from - 1))
              .isEqualTo(content[to - 1]);
        }

        byte[] damaged = Files.readAllBytes(path.resolve("_0.tim"));
        damaged[5000] ^= 1;
        Files.write(path.resolve("_0.tim"), damaged, StandardOpenOption.WRITE);

        IndexInput in = file.clone();
        in.seek(0);
        assertThat(in.readByte()).isEqualTo(content[0]);
        in.seek(5000);
        assertThatThrownBy(in::readByte).isInstanceOf(CorruptIndexException.class);
        assertThatThrownBy(in::readByte).isInstanceOf(CorruptIndexException.class);
      }
      assertThatThrownBy(() -> directory.openInput("_0.tim", IOContext.DEFAULT))
          .isInstanceOf(CorruptIndexException.class);
    }
  }
}
