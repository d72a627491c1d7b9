package dev.winnow.indexing.check;

import dev.winnow.indexing.store.DirectReads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.zip.CRC32;
import org.apache.lucene.codecs.CodecUtil;
import org.jspecify.annotations.Nullable;

/** Verifies Lucene files with {@link DirectReads}. For one thread. */
final class DirectChecksums {

  private static final int READS_BETWEEN_EXISTENCE_CHECKS = 256;

  private final Runnable beforeRead;
  private final ByteBuffer buffer;

  /** Runs {@code beforeRead} before each read. It may wait, or throw to end the work. */
  DirectChecksums(Runnable beforeRead) {
    this(beforeRead, DirectReads.buffer());
  }

  DirectChecksums(Runnable beforeRead, ByteBuffer buffer) {
    this.beforeRead = beforeRead;
    this.buffer = buffer;
  }

  /** What is wrong with the file, or null. Throws if the file is there and cannot be opened. */
  @Nullable String verify(Path file) throws IOException {
    try (FileChannel channel = DirectReads.open(file, buffer)) {
      try {
        return verify(file, channel);
      } catch (IOException e) {
        return "the disk cannot read the file: " + e.getMessage();
      }
    } catch (NoSuchFileException e) {
      return Finding.MISSING;
    }
  }

  private @Nullable String verify(Path file, FileChannel channel) throws IOException {
    long size = channel.size();
    if (size < CodecUtil.footerLength()) {
      return "the file is cut short";
    }
    // A Lucene file ends with the CRC-32 of all that comes before, as a big-endian long.
    long covered = size - Long.BYTES;
    CRC32 crc = new CRC32();
    long stored = 0;
    for (long at = 0; at < size; at += buffer.capacity()) {
      beforeRead.run();
      // A file that a merge has replaced takes disk space for as long as it is open.
      if ((at / buffer.capacity() + 1) % READS_BETWEEN_EXISTENCE_CHECKS == 0
          && Files.notExists(file)) {
        return Finding.MISSING;
      }
      int length = (int) Math.min(buffer.capacity(), size - at);
      buffer.clear();
      while (buffer.position() < length) {
        if (channel.read(buffer, at + buffer.position()) < 0) {
          return "the file is cut short";
        }
      }
      int content = Math.clamp(covered - at, 0, length);
      for (int i = content; i < length; i++) {
        stored = (stored << Byte.SIZE) | Byte.toUnsignedLong(buffer.get(i));
      }
      crc.update(buffer.position(0).limit(content));
    }
    return stored == crc.getValue() ? null : "the file fails its checksum";
  }
}
