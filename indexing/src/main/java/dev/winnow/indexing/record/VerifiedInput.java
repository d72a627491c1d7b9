package dev.winnow.indexing.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.BufferedIndexInput;
import org.apache.lucene.store.IndexInput;
import org.jspecify.annotations.Nullable;

/**
 * A Lucene file of which every read is verified, though it has only one checksum, in its footer.
 *
 * <p>Checking the footer once is not enough, because the kernel may drop a page and later read it
 * back from a disk that has damaged it. So the pass that checks the footer also takes a checksum of
 * each block and keeps it in RAM. A read copies whole blocks and verifies the copies.
 */
final class VerifiedInput extends BufferedIndexInput {
  /** The checksums then take 0.4% of the file's size. */
  private static final int BLOCK_BYTES = 1024;

  private static final int NO_BLOCK = -1;

  private final int[] checksums;
  private final long offset;
  private final long length;
  private IndexInput file;

  /** The last block that was read, which the next sequential read starts in. */
  private byte @Nullable [] block;

  private int blockNumber = NO_BLOCK;

  private VerifiedInput(IndexInput file, int[] checksums, long offset, long length) {
    super(file.toString());
    this.file = file;
    this.checksums = checksums;
    this.offset = offset;
    this.length = length;
  }

  /**
   * Reads the whole file. Closing the result closes it.
   *
   * @throws CorruptIndexException if it fails the checksum in its footer
   */
  static IndexInput of(IndexInput file) throws IOException {
    long expected = CodecUtil.retrieveChecksum(file.clone());
    long covered = file.length() - Long.BYTES;
    int[] checksums = new int[Math.toIntExact(Math.ceilDiv(file.length(), BLOCK_BYTES))];
    IndexInput in = file.clone();
    CRC32 whole = new CRC32();
    byte[] block = new byte[BLOCK_BYTES];
    for (int number = 0; number < checksums.length; number++) {
      checksums[number] = readBlock(in, number, block);
      whole.update(block, 0, Math.clamp(covered - (long) number * BLOCK_BYTES, 0, BLOCK_BYTES));
    }
    if (whole.getValue() != expected) {
      throw new CorruptIndexException("the file fails its checksum", file);
    }
    return new VerifiedInput(file, checksums, 0, file.length());
  }

  /** Returns the block's checksum. */
  private static int readBlock(IndexInput in, int number, byte[] into) throws IOException {
    long start = (long) number * BLOCK_BYTES;
    int size = (int) Math.min(BLOCK_BYTES, in.length() - start);
    in.seek(start);
    in.readBytes(into, 0, size);
    CRC32C crc = new CRC32C();
    crc.update(into, 0, size);
    return (int) crc.getValue();
  }

  @Override
  protected void readInternal(ByteBuffer target) throws IOException {
    if (block == null) {
      block = new byte[BLOCK_BYTES];
    }
    int start = target.position();
    for (long at = offset + getFilePointer(); target.hasRemaining(); ) {
      int number = (int) (at / BLOCK_BYTES);
      if (number != blockNumber) {
        blockNumber = NO_BLOCK;
        if (readBlock(file, number, block) != checksums[number]) {
          target.limit(start); // Or the next read would be served the buffer's old bytes.
          throw new CorruptIndexException("the file has changed since it was verified", file);
        }
        blockNumber = number;
      }
      int from = (int) (at % BLOCK_BYTES);
      int count = Math.min(target.remaining(), BLOCK_BYTES - from);
      target.put(block, from, count);
      at += count;
    }
  }

  @Override
  protected void seekInternal(long position) {
    // Each read seeks to its own block.
  }

  @Override
  public void prefetch(long from, long count) throws IOException {
    file.prefetch(offset + from, count);
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public IndexInput slice(String description, long from, long count) {
    Objects.checkFromIndexSize(from, count, length);
    return new VerifiedInput(file.clone(), checksums, offset + from, count);
  }

  @Override
  public VerifiedInput clone() {
    VerifiedInput clone = (VerifiedInput) super.clone();
    clone.file = file.clone();
    clone.block = null;
    clone.blockNumber = NO_BLOCK;
    return clone;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
