package dev.winnow.indexing.log;

import static dev.winnow.indexing.log.LogFormat.FRAME_OVERHEAD;
import static dev.winnow.indexing.log.LogFormat.HEADER_BYTES;

import dev.winnow.indexing.disk.DurableFiles;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a damaged log with the entries that are intact. A frame's checksum covers its position,
 * so after a bad stretch the next frame is found by trying each byte, and nothing within a record's
 * own text or vector passes for one.
 */
public final class LogSalvage {
  private final WriteAheadLog target;
  private int gaps;

  private LogSalvage(WriteAheadLog target) {
    this.target = target;
  }

  /**
   * Leaves a sound log that starts at this generation.
   *
   * @param scratch an unused directory on the same file system
   * @param dropping told the number of bad stretches, each of which held at least one write, just
   *     before the log loses them. A failure may still follow.
   */
  public static void rewrite(Path directory, long first, Path scratch, IntConsumer dropping)
      throws IOException {
    DurableFiles.createDirectories(directory);
    WriteAheadLog.create(scratch, first);
    long last = first;
    for (Path file : DurableFiles.list(directory)) {
      last = Math.max(last, WriteAheadLog.generationOf(file));
    }
    int gaps;
    try (WriteAheadLog target = WriteAheadLog.open(scratch, first)) {
      LogSalvage salvage = new LogSalvage(target);
      boolean sealed = false;
      for (long generation = first; generation <= last || sealed; generation++) {
        sealed = salvage.copy(WriteAheadLog.file(directory, generation), generation);
      }
      target.sync();
      gaps = salvage.gaps;
    }
    dropping.accept(gaps);
    DurableFiles.rename(WriteAheadLog.file(scratch, first), WriteAheadLog.file(directory, first));
    // Oldest first: after a crash here, replaying the newest entries a second time does no harm.
    for (long generation = first + 1; generation <= last; generation++) {
      Files.deleteIfExists(WriteAheadLog.file(directory, generation));
      DurableFiles.syncDirectory(directory);
    }
  }

  /** Copies one file's intact entries, and returns whether it says that another file follows. */
  private boolean copy(Path file, long generation) throws IOException {
    if (Files.notExists(file)) {
      gaps++;
      return false;
    }
    try (Arena arena = Arena.ofConfined();
        FileChannel channel = FileChannel.open(file)) {
      LogFormat.Header header;
      try {
        header = LogReader.header(file, generation);
      } catch (CorruptIndexException e) {
        header = new LogFormat.Header(generation, channel.size(), false);
      }
      MemorySegment bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
      copyFrames(bytes, generation, header.syncedLength());
      return header.sealed();
    }
  }

  private void copyFrames(MemorySegment file, long generation, long synced) throws IOException {
    boolean inGap = false;
    // Past the synced length a unit may be unfinished, so its entries wait here for its end.
    List<LogEntry> unit = null;
    for (long at = HEADER_BYTES; ; ) {
      byte[] frame = frameAt(file, generation, at);
      LogEntry entry = frame == null ? null : LogEntry.decode(frame);
      if (frame != null && entry != null) {
        if (entry instanceof LogEntry.Begin) {
          unit = at >= synced ? new ArrayList<>() : null;
        } else if (entry instanceof LogEntry.End) {
          for (LogEntry waiting : Objects.requireNonNullElse(unit, List.<LogEntry>of())) {
            target.append(waiting);
          }
          unit = null;
        } else if (unit != null) {
          unit.add(entry);
        } else {
          target.append(entry);
        }
        at += FRAME_OVERHEAD + frame.length;
        inGap = false;
      } else if (at >= synced) {
        return; // What follows was never acknowledged.
      } else {
        gaps += inGap ? 0 : 1;
        inGap = true;
        at++;
      }
    }
  }

  private static byte @Nullable [] frameAt(MemorySegment file, long generation, long at) {
    long room = file.byteSize() - at - FRAME_OVERHEAD;
    if (room < 1) {
      return null;
    }
    ByteBuffer prefix =
        file.asSlice(at, FRAME_OVERHEAD).asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    int length = prefix.getInt();
    if (length < 1 || length > Math.min(room, LogFormat.MAX_ENTRY_BYTES)) {
      return null;
    }
    byte[] entry = file.asSlice(at + FRAME_OVERHEAD, length).toArray(ValueLayout.JAVA_BYTE);
    return prefix.getInt() == LogFormat.frameChecksum(generation, at, entry) ? entry : null;
  }
}
