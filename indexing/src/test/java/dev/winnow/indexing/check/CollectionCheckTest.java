package dev.winnow.indexing.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.store.NIOFSDirectory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CollectionCheckTest {
  @Test
  void aFileSystemWhoseBlocksDoNotFitTheBufferIsReadThroughTheCache(@TempDir Path path)
      throws IOException {
    try (Directory directory = new NIOFSDirectory(path);
        IndexOutput out = directory.createOutput("_0.tim", IOContext.DEFAULT)) {
      out.writeBytes(new byte[5000], 5000);
      CodecUtil.writeFooter(out);
    }
    Path file = path.resolve("_0.tim");
    // Smaller than any block, as the usual buffer is on a file system with blocks of 1 MiB.
    CollectionCheck check = new CollectionCheck(() -> {}, ByteBuffer.allocateDirect(256));
    assertThat(check.verify(file)).isNull();

    byte[] bytes = Files.readAllBytes(file);
    bytes[4000] ^= 1;
    Files.write(file, bytes);
    assertThat(check.verify(file)).contains("checksum");
  }
}
