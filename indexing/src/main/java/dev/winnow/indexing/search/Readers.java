package dev.winnow.indexing.search;

import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;

/** A collection's ways to read from disk, one for each {@link PrefetchMode}. Thread-safe. */
public final class Readers {
  private final Prefetcher prefetcher;

  // Apart, because one file being cached says nothing about the other.
  private final Backoff vectors = Backoff.adaptive();
  private final Backoff bodies = Backoff.adaptive();

  Readers(Prefetcher prefetcher) {
    this.prefetcher = prefetcher;
  }

  Rescorer rescorer(PrefetchMode mode) {
    return new Rescorer(prefetcher, backoff(mode, vectors));
  }

  public RecordFetcher fetcher(PrefetchMode mode) {
    return new RecordFetcher(prefetcher, backoff(mode, vectors), backoff(mode, bodies));
  }

  boolean isEager() {
    return vectors.isEager();
  }

  private static Backoff backoff(PrefetchMode mode, Backoff adaptive) {
    return switch (mode) {
      case ADAPTIVE -> adaptive;
      case ALWAYS -> Backoff.always();
      case NEVER -> Backoff.never();
    };
  }
}
