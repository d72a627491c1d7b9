package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.OpenIndex.Extent;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.read.ByteRange;
import dev.winnow.rerank.read.RangeFile;
import dev.winnow.rerank.read.RangeReader;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.BytesRef;

/**
 * One value for each record, side by side in a file, each with its checksum. It is read as the
 * server reads a column: through a {@link RangeReader}, and verified.
 */
final class TokenColumn implements Closeable {
  private final Extent extent;
  private final long[] offsets;
  private final IndexInput input;
  private final RangeFile ranges;
  private final RangeReader reader = new RangeReader(Prefetcher.SHARED, Backoff.adaptive());

  /** Appends the values of records 0, 1 and so on. */
  static final class Writer implements Closeable {
    private final FSDirectory directory;
    private final IndexOutput out;
    private final LongStream.Builder offsets = LongStream.builder().add(0);

    Writer(FSDirectory directory, String name) throws IOException {
      this.directory = directory;
      out = directory.createOutput(name, IOContext.DEFAULT);
    }

    void add(BytesRef value) throws IOException {
      out.writeBytes(value.bytes, value.offset, value.length);
      out.writeInt(checksum(value));
      offsets.add(out.getFilePointer());
    }

    /** Opens what was written, once this is closed. */
    TokenColumn open() throws IOException {
      return new TokenColumn(directory, out.getName(), offsets.build().toArray());
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }

  private TokenColumn(FSDirectory directory, String name, long[] offsets) throws IOException {
    this.offsets = offsets;
    input = directory.openInput(name, IOContext.DEFAULT);
    ranges = new RangeFile(input);
    extent = new Extent(directory.getDirectory().resolve(name), 0, input.length());
  }

  Extent extent() {
    return extent;
  }

  /** Passes on each record's value, with its index in {@code docs}. */
  void read(IndexSearcher searcher, int[] docs, ObjIntConsumer<BytesRef> action)
      throws IOException {
    List<ByteRange> wanted =
        IntStream.of(docs)
            .mapToObj(
                doc -> new ByteRange(ranges, offsets[doc], (int) (offsets[doc + 1] - offsets[doc])))
            .toList();
    BytesRef value = new BytesRef();
    reader.read(
        searcher,
        wanted,
        new QueryContext(),
        index -> action.accept(verified(ranges.newCursor(), wanted.get(index), value), index));
  }

  private static BytesRef verified(IndexInput in, ByteRange range, BytesRef value)
      throws IOException {
    value.length = range.length() - Integer.BYTES;
    value.bytes = ArrayUtil.growNoCopy(value.bytes, value.length);
    in.seek(range.offset());
    in.readBytes(value.bytes, 0, value.length);
    if (in.readInt() != checksum(value)) {
      throw new CorruptIndexException("a value fails its checksum", in);
    }
    return value;
  }

  private static int checksum(BytesRef value) {
    CRC32C crc = new CRC32C();
    crc.update(value.bytes, value.offset, value.length);
    return (int) crc.getValue();
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
