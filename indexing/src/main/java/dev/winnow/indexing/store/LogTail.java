package dev.winnow.indexing.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.lucene.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The synced bytes of a log that a backup has not taken yet. It holds their files open, so a commit
 * may delete them from the directory meanwhile. That takes disk space, so of a backup that stays
 * away it lets the oldest go, and the backup then has to go on from a later commit. Thread-safe.
 */
public final class LogTail implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(LogTail.class);
  private static final int MAX_GENERATIONS = 8;

  /** Bytes of one generation. The span ends at a sync, so never within a transaction. */
  public record Span(long generation, long from, long to, FileChannel file) {}

  /** From the generation {@code wholeFrom} on, these spans and the earlier ones have every byte. */
  public record Unsent(long wholeFrom, List<Span> spans) {}

  private final Path directory;
  private final NavigableMap<Long, Span> spans = new TreeMap<>();
  private long wholeFrom;
  private long sentGeneration;
  private long sentLength;

  public LogTail(Path directory, long firstGeneration) {
    this.directory = directory;
    wholeFrom = firstGeneration;
  }

  /** Notes a file's synced length. It may not be deleted during this call. */
  synchronized void synced(long generation, long length) {
    long from = generation == sentGeneration ? sentLength : LogFile.HEADER_BYTES;
    if (generation < Math.max(wholeFrom, sentGeneration) || length <= from) {
      return;
    }
    try {
      Span old = spans.get(generation);
      FileChannel file =
          old != null ? old.file : FileChannel.open(WriteAheadLog.file(directory, generation));
      spans.put(generation, new Span(generation, from, length, file));
      if (spans.size() > MAX_GENERATIONS) {
        loseThrough(spans.firstKey());
      }
    } catch (IOException e) {
      LOG.warn("The backup of {} waits for the next commit: {}", directory, e.toString());
      loseThrough(generation);
    }
  }

  public synchronized Unsent unsent() {
    return new Unsent(wholeFrom, List.copyOf(spans.values()));
  }

  /** Lets go of what the backup has taken. */
  public synchronized void sent(Unsent taken) {
    for (Span span : taken.spans) {
      sentGeneration = span.generation;
      sentLength = span.to;
      Span now = spans.remove(span.generation);
      if (now != null && now.to > span.to) {
        spans.put(span.generation, new Span(span.generation, span.to, now.to, now.file));
      } else {
        IOUtils.closeWhileHandlingException(span.file);
      }
    }
  }

  /** Notes that what the backup has taken may be lost. */
  public synchronized void loseSent() {
    loseThrough(sentGeneration);
  }

  private void loseThrough(long generation) {
    wholeFrom = Math.max(wholeFrom, generation + 1);
    Map<Long, Span> lost = spans.headMap(generation, true);
    lost.values().forEach(span -> IOUtils.closeWhileHandlingException(span.file));
    lost.clear();
  }

  @Override
  public synchronized void close() {
    loseThrough(Long.MAX_VALUE - 1);
  }
}
