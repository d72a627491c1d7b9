package dev.winnow.indexing.store;

import static dev.winnow.indexing.store.LogFile.FRAME_OVERHEAD;
import static dev.winnow.indexing.store.LogFile.HEADER_BYTES;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.lucene.index.CorruptIndexException;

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
    long last = WriteAheadLog.lastGeneration(directory, first);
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
    long size = Files.size(file);
    LogFile.Header header;
    try {
      header = LogFile.header(file, generation);
    } catch (CorruptIndexException e) {
      header = new LogFile.Header(generation, size, false);
    }
    try (LogFile frames = new LogFile(file, generation, WriteAheadLog.BUFFER_BYTES)) {
      copyFrames(frames, size, header.syncedLength());
    }
    return header.sealed();
  }

  private void copyFrames(LogFile file, long size, long synced) throws IOException {
    for (long at = HEADER_BYTES; ; ) {
      if (file.tryRead(at) instanceof LogFile.Frame(LogEntry entry, long end)) {
        switch (entry) {
          case LogEntry.Begin _ -> endRun(file, Bound.BEGIN);
          case LogEntry.End _ -> endRun(file, Bound.END);
          default -> run.add(at);
        }
        at = end;
      } else if (at < synced) {
        at = skipGap(file, at, size, synced);
      } else {
        break; // What follows was never acknowledged.
      }
    }
    if (runStart == Bound.BEGIN) {
      run.clear(); // A crash cut this transaction short, so it was never acknowledged.
    }
    endRun(file, Bound.FILE_EDGE);
  }

  /** Accounts for the damage at this position, and returns where it ends. */
  private long skipGap(LogFile file, long start, long size, long synced) throws IOException {
    int length = file.claimedLength(start);
    long end = start + 1;
    while (end < synced && file.tryRead(end) == null) {
      end = end < size ? end + 1 : synced;
    }
    // A marker is one byte long.
    if (length > 1 && start + FRAME_OVERHEAD + length == end) {
      lostWrites++;
      runLacksAWrite = true;
    } else {
      lostUnknown = true;
      endRun(file, Bound.GAP);
    }
    return end;
  }

  private void endRun(LogFile file, Bound end) throws IOException {
    boolean keep =
        switch (runStart) {
          case BEGIN -> end == Bound.END && !runLacksAWrite;
          case GAP -> end != Bound.END && end != Bound.GAP;
          case END, FILE_EDGE -> true;
        };
    if (keep) {
      for (long at : run) {
        target.append(file.read(at).entry());
      }
    } else {
      lostWrites += run.size();
    }
    run.clear();
    runStart = end;
    runLacksAWrite = false;
  }
}
