package dev.winnow.indexing.check;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SalvageDirectoryTest {
  @Test
  void aFailedReadIsDamageAndAFailedOpeningIsNot(@TempDir Path index, @TempDir Path aside)
      throws IOException {
    // A directory opens like a file, and each read of it fails. Its entry gives it a length.
    Files.createDirectories(index.resolve("_0.wcm/entry"));
    try (Directory directory = new SalvageDirectory(index, aside);
        IndexInput unreadable = directory.openInput("_0.wcm", IOContext.DEFAULT)) {
      assertThatThrownBy(unreadable::readByte).isInstanceOf(CorruptIndexException.class);
      assertThatThrownBy(unreadable::readByte).isInstanceOf(CorruptIndexException.class);
      assertThatThrownBy(() -> directory.openInput("_1.wcm", IOContext.DEFAULT))
          .isInstanceOf(NoSuchFileException.class);
    }
  }
}
