package dev.winnow.rerank.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.TestIndex;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.apache.lucene.index.SegmentReader;
import org.apache.lucene.store.BufferedIndexInput;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.NIOFSDirectory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VectorSalvageTest {
  private static final int SECTOR = 4096;

  private final float[][] vectors = new float[200][256];

  @TempDir Path path;

  @Test
  void anUnreadableSectorCostsOnlyTheVectorsInIt() throws IOException {
    Map<Integer, float[]> saved = new HashMap<>();
    salvage(saved::put);
    assertThat(vectors.length - saved.size()).isBetween(4, 5);
    saved.forEach((doc, vector) -> assertThat(vector).isEqualTo(vectors[doc]));
  }

  @Test
  void aFailureOfTheSinkIsNotTakenForDamage() {
    IOException full = new IOException("No space left on device");
    assertThatThrownBy(
            () ->
                salvage(
                    (_, _) -> {
                      throw full;
                    }))
        .isSameAs(full);
  }

  private void salvage(VectorSalvage.Sink sink) throws IOException {
    Random random = new Random(1);
    for (float[] vector : vectors) {
      for (int i = 0; i < vector.length; i++) {
        vector[i] = random.nextFloat();
      }
    }
    try (TestIndex index = new TestIndex(path, Metric.EUCLIDEAN).load(vectors, 1);
        Directory disk = withBadSector()) {
      SegmentReader segment = (SegmentReader) index.reader().leaves().getFirst().reader();
      VectorSalvage.read(
          disk, segment.getSegmentInfo().info, segment.getFieldInfos(), TestIndex.FIELD, sink);
    }
  }

  private Directory withBadSector() throws IOException {
    return new FilterDirectory(new NIOFSDirectory(path)) {
      @Override
      public IndexInput openInput(String name, IOContext context) throws IOException {
        return name.endsWith(".wvo")
            ? new BadSector(Files.readAllBytes(path.resolve(name)))
            : super.openInput(name, context);
      }
    };
  }

  private static final class BadSector extends BufferedIndexInput {
    private final byte[] file;

    BadSector(byte[] file) {
      super("a file whose sector 10 is bad");
      this.file = file;
    }

    @Override
    protected void readInternal(ByteBuffer target) throws IOException {
      int at = (int) getFilePointer();
      if (at < 11 * SECTOR && at + target.remaining() > 10 * SECTOR) {
        throw new IOException("Input/output error");
      }
      target.put(file, at, target.remaining());
    }

    @Override
    protected void seekInternal(long position) {}

    @Override
    public long length() {
      return file.length;
    }

    @Override
    public void close() {}
  }
}
