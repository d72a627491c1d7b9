package dev.winnow.indexing.record;

import dev.winnow.rerank.os.ThreadIo;
import dev.winnow.rerank.prefetch.Backoff;
import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.index.IndexReader;

/**
 * Reads the bodies of some documents in order, under a backoff policy. An eager policy has all
 * their pages requested at once. A quiet one has none requested until a read waits for the disk,
 * and then all that remain. For one thread; closing it tells the policy what the disk did.
 */
public final class Bodies implements AutoCloseable {
  /** Above the time to copy a cached body, and below a fast disk's time for one page. */
  private static final long SLOW_READ_NANOS = 15_000;

  private final LeafColumns column;
  private final int[] docs;
  private final Backoff backoff;
  private final ThreadIo before = ThreadIo.ofThisThread();
  private boolean prefetched;
  private boolean stalled;
  private int done;

  public Bodies(IndexReader reader, int[] docs, Backoff backoff) throws IOException {
    column = new LeafColumns(reader, DocumentLayout.BODY);
    this.docs = docs;
    this.backoff = backoff;
    if (backoff.isEager()) {
      prefetchTheRest();
    }
  }

  public Body next() throws IOException {
    int doc = docs[done++];
    if (prefetched || !backoff.wakesOnStall()) {
      return new Body(column.get(doc));
    }
    long start = System.nanoTime();
    Body body = new Body(column.get(doc));
    if (System.nanoTime() - start > SLOW_READ_NANOS && confirmsStall()) {
      stalled = true;
      prefetchTheRest();
    }
    return body;
  }

  /** Whether any pages have been requested ahead of their reads. */
  public boolean hasPrefetched() {
    return prefetched;
  }

  /** A read is also slow when the body is long or the thread was preempted. */
  private boolean confirmsStall() {
    return !ThreadIo.isSupported() || ThreadIo.ofThisThread().majorFaults() > before.majorFaults();
  }

  private void prefetchTheRest() throws IOException {
    prefetched = true;
    column.prefetch(Arrays.copyOfRange(docs, done, docs.length));
  }

  @Override
  public void close() {
    if (done > 0) {
      backoff.finished(stalled || !ThreadIo.ofThisThread().equals(before));
    }
  }
}
