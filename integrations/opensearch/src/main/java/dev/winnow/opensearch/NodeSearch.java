package dev.winnow.opensearch;

import dev.winnow.rerank.Profile;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.rescore.WinnowVectorQuery;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.Query;
import org.jspecify.annotations.Nullable;

/** What the searches of all shards on a node share: a prefetcher and a tally. Thread-safe. */
final class NodeSearch {
  /** The work of all shard searches since the node started. */
  record Totals(long searches, Profile work) {}

  private final Prefetcher prefetcher;
  private final AtomicReference<Totals> totals = new AtomicReference<>(new Totals(0, Profile.NONE));

  NodeSearch(Prefetcher prefetcher) {
    this.prefetcher = prefetcher;
  }

  /**
   * The Lucene query for one shard. The search must already have been checked against the field.
   */
  Query query(VectorFieldType field, VectorSearch search, @Nullable Query filter) {
    Backoff backoff =
        switch (search.prefetch()) {
          case "always" -> Backoff.always();
          case "never" -> Backoff.never();
          default -> field.adaptiveBackoff();
        };
    return new DeferredQuery(
        enclosing -> {
          Query all = allOf(filter, enclosing);
          return new WinnowVectorQuery(
              field.name(),
              search.vector().array(),
              search.k(),
              search.rule(field.shape(), all != null),
              all,
              new Rescorer(prefetcher, backoff),
              this::count);
        });
  }

  private static @Nullable Query allOf(@Nullable Query own, List<Query> enclosing) {
    if (enclosing.isEmpty()) {
      return own;
    }
    var all = new BooleanQuery.Builder();
    Stream.concat(Stream.ofNullable(own), enclosing.stream())
        .forEach(filter -> all.add(filter, Occur.FILTER));
    return all.build();
  }

  private void count(Profile work) {
    totals.updateAndGet(before -> new Totals(before.searches() + 1, before.work().plus(work)));
  }

  Totals totals() {
    return totals.get();
  }

  long bytesInFlight() {
    return prefetcher.bytesInFlight();
  }
}
