package dev.winnow.indexing.store;

import static dev.winnow.indexing.store.LogFormat.FRAME_OVERHEAD;
import static dev.winnow.indexing.store.LogFormat.HEADER_BYTES;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a damaged log with the entries that are intact. A frame's checksum covers its position,
 * so after a bad stretch the next frame is found by trying each byte, and nothing within a record's
 * own text or vector passes for one.
 *
 * <p>A transaction is kept whole or not at all. A gap may hide its begin or end marker, so the
 * entries between two markers or gaps are judged by what bounds them:
 *
 * <pre>
 * begin ... end                        kept, unless one of its writes is damaged
 * begin ... gap,  gap ... end          dropped: part of a transaction
 * gap ... gap                          dropped: perhaps the middle of one
 * anything else                        kept: outside any transaction
 * </pre>
 *
 * A gap that is exactly one write, as its intact length shows, hides no marker and bounds nothing.
 */
public final class LogSalvage {
  /**
   * What a rewrite drops.
   *
   * @param writes those that could be counted
   * @param unknown whether a gap may have held more
   */
  public record Loss(long writes, boolean unknown) {}

  private enum Bound {
    FILE_EDGE,
    BEGIN,
    END,
    GAP
  }

  private static final ValueLayout.OfInt INT =
      ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

  private final WriteAheadLog target;
  private long lostWrites;
  private boolean lostUnknown;

  /** The positions of the intact writes since the last bound. */
  private final List<Long> run = new ArrayList<>();

  private Bound runStart = Bound.FILE_EDGE;
  private boolean runLacksAWrite;

  private LogSalvage(WriteAheadLog target) {
    this.target = target;
  }

  /**
   * Leaves a sound log that starts at this generation.
   *
   * @param scratch an unused directory on the same file system
   * @param dropping told of the loss just before it takes effect. A failure may still follow.
   */
  public static void rewrite(Path directory, long first, Path scratch, Consumer<Loss> dropping)
      throws IOException {
    WriteAheadLog.create(scratch, first);
    long last = first;
    for (Path file : DurableFiles.list(directory)) {
      last = Math.max(last, WriteAheadLog.generationOf(file));
    }
    Loss loss;
    try (WriteAheadLog target = WriteAheadLog.open(scratch, first)) {
      LogSalvage salvage = new LogSalvage(target);
      boolean sealed = false;
      for (long generation = first; generation <= last || sealed; generation++) {
        sealed = salvage.copy(WriteAheadLog.file(directory, generation), generation);
      }
      target.sync();
      loss = new Loss(salvage.lostWrites, salvage.lostUnknown);
    }
    dropping.accept(loss);
    DurableFiles.rename(WriteAheadLog.file(scratch, first), WriteAheadLog.file(directory, first));
    // Oldest first: after a crash here, replaying the newest entries a second time does no harm.
    for (long generation = first + 1; generation <= last; generation++) {
      Files.deleteIfExists(WriteAheadLog.file(directory, generation));
      DurableFiles.syncDirectory(directory);
    }
  }

  /** Copies one file's intact entries, and returns whether it says that another file follows. */
  private boolean copy(Path file, long generation) throws IOException {
    if (Files.notExists(file) || Files.size(file) < HEADER_BYTES) {
      lostUnknown = true;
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
    long at = HEADER_BYTES;
    while (true) {
      LogEntry entry = entryAt(file, generation, at);
      if (entry == null && at >= synced) {
        break; // What follows was never acknowledged.
      }
      switch (entry) {
        case null -> {
          at = skipGap(file, generation, at, synced);
          continue;
        }
        case LogEntry.Begin _ -> endRun(file, generation, Bound.BEGIN);
        case LogEntry.End _ -> endRun(file, generation, Bound.END);
        default -> run.add(at);
      }
      at += FRAME_OVERHEAD + lengthAt(file, at);
    }
    if (runStart == Bound.BEGIN) {
      run.clear(); // A crash cut this transaction short, so it was never acknowledged.
    }
    endRun(file, generation, Bound.FILE_EDGE);
  }

  /** Accounts for the damage at this position, and returns where it ends. */
  private long skipGap(MemorySegment file, long generation, long start, long synced)
      throws IOException {
    long end = start + 1;
    while (end < synced && entryAt(file, generation, end) == null) {
      end = end < file.byteSize() ? end + 1 : synced;
    }
    int length = lengthAt(file, start);
    // A marker is one byte long.
    if (length > 1 && start + FRAME_OVERHEAD + length == end) {
      lostWrites++;
      runLacksAWrite = true;
    } else {
      lostUnknown = true;
      endRun(file, generation, Bound.GAP);
    }
    return end;
  }

  private void endRun(MemorySegment file, long generation, Bound end) throws IOException {
    boolean keep =
        switch (runStart) {
          case BEGIN -> end == Bound.END && !runLacksAWrite;
          case GAP -> end != Bound.END && end != Bound.GAP;
          case END, FILE_EDGE -> true;
        };
    if (keep) {
      for (long at : run) {
        target.append(Objects.requireNonNull(entryAt(file, generation, at)));
      }
    } else {
      lostWrites += run.size();
    }
    run.clear();
    runStart = end;
    runLacksAWrite = false;
  }

  /** The length that a frame here claims, or 0 if no such frame fits in the file. */
  private static int lengthAt(MemorySegment file, long at) {
    long room = file.byteSize() - at - FRAME_OVERHEAD;
    int length = room < 1 ? 0 : file.get(INT, at);
    return length < 1 || length > Math.min(room, LogFormat.MAX_ENTRY_BYTES) ? 0 : length;
  }

  private static @Nullable LogEntry entryAt(MemorySegment file, long generation, long at) {
    int length = lengthAt(file, at);
    if (length == 0) {
      return null;
    }
    byte[] entry = file.asSlice(at + FRAME_OVERHEAD, length).toArray(ValueLayout.JAVA_BYTE);
    return file.get(INT, at + Integer.BYTES) == LogFormat.frameChecksum(generation, at, entry)
        ? LogEntry.decode(entry)
        : null;
  }
}
