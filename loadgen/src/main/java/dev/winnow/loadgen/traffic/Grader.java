package dev.winnow.loadgen.traffic;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.Hit;
import dev.winnow.client.Include;
import dev.winnow.client.RerankRequest;
import dev.winnow.client.WinnowException;
import dev.winnow.loadgen.traffic.Measurement.HitCounts;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works out a finished run's recall. One thread, one use.
 *
 * <p>A hit is right if it is a true neighbour, or ties with the last of them, since the truth's
 * choice among equals is arbitrary. Ties fill only the places that the truth gave to that score, so
 * they cannot make up for a better neighbour that was missed. A hit that beats the last neighbour
 * without being one earns nothing: it shows that the truth is for other data, and counting it would
 * give such a truth a perfect recall.
 */
final class Grader {
  /** A few float32 roundings, by which the truth's arithmetic and the server's may differ. */
  private static final double TIE_TOLERANCE = 1e-6;

  private static final Duration EXACT_BUDGET = Duration.ofSeconds(10);
  private static final Duration GIVEN_BUDGET = Duration.ofMinutes(2);

  private final CollectionClient collection;
  private final float[][] queries;
  private final LoadgenOptions options;
  private final Consumer<String> warn;
  private long wanted;
  private long found;
  private long beatTruth;
  private long missing;

  /** Recall over every reply to {@code queries} of the queries. */
  record Recall(double value, int queries, boolean given) {}

  Grader(
      CollectionClient collection,
      float[][] queries,
      LoadgenOptions options,
      Consumer<String> warn) {
    this.collection = collection;
    this.queries = queries;
    this.options = options;
    this.warn = warn;
  }

  /** Null if there is nothing to grade. A server error ends the grading with a warning. */
  @Nullable Recall grade(
      Measurement run, @Nullable List<List<String>> truth, Consumer<String> progress) {
    List<List<String>> given = null;
    int graded = 0;
    try {
      given = truth != null && namesRecords(truth) ? truth : null;
      long start = System.nanoTime();
      long budget = (given == null ? EXACT_BUDGET : GIVEN_BUDGET).toNanos();
      long shown = start;
      for (int q = 0; q < queries.length && System.nanoTime() - start < budget; q++) {
        if (run.hitCounts(q).replies > 0) {
          grade(run.hitCounts(q), given == null ? exact(q) : score(q, given.get(q)));
          graded++;
        }
        if (System.nanoTime() - shown > 500_000_000) {
          shown = System.nanoTime();
          progress.accept("checking recall: " + graded + " queries");
        }
      }
    } catch (WinnowException e) {
      warn.accept("Checking recall stopped after " + graded + " queries: " + e.getMessage());
    }
    if (missing > 0) {
      warn.accept(
          missing
              + " of the truth's neighbours are not in the collection, and"
              + " count as missed. Is all of it loaded?");
    }
    if (given != null && beatTruth > wanted / 100.0) {
      warn.accept(
          "Many hits score better than the truth's neighbours, so the truth does not fit this"
              + " collection. Check the metric, the queries, the filter and --records.");
    }
    return wanted == 0 ? null : new Recall((double) found / wanted, graded, given != null);
  }

  /** How many neighbours a query has, and those of them that the collection holds, best first. */
  private record Neighbours(int count, List<Hit> scored) {}

  private void grade(HitCounts hits, Neighbours truth) {
    wanted += hits.replies * truth.count();
    if (truth.scored().isEmpty()) {
      return;
    }
    double last = truth.scored().getLast().score();
    Set<String> better =
        truth.scored().stream()
            .filter(hit -> !ties(hit.score(), last))
            .map(Hit::id)
            .collect(Collectors.toSet());
    long tied = 0;
    Set<String> neighbours = truth.scored().stream().map(Hit::id).collect(Collectors.toSet());
    for (var hit : hits.byId.entrySet()) {
      HitCounts.Count count = hit.getValue();
      if (better.contains(hit.getKey())) {
        found += count.replies;
      } else if (ties(count.score, last) || neighbours.contains(hit.getKey())) {
        tied += count.replies;
      } else if (count.score > last) {
        beatTruth += count.replies;
      }
    }
    found += Math.min(tied, hits.replies * (truth.scored().size() - better.size()));
  }

  private Neighbours exact(int query) {
    List<Hit> hits = collection.search(options.search(queries[query]).exact(true)).hits();
    return new Neighbours(hits.size(), hits);
  }

  private Neighbours score(int query, List<String> truth) {
    List<String> ids = truth.stream().limit(options.k).distinct().toList();
    if (ids.isEmpty()) {
      return new Neighbours(0, List.of());
    }
    List<Hit> hits = collection.rerank(RerankRequest.of(queries[query], ids).k(options.k)).hits();
    missing += ids.size() - hits.size();
    return new Neighbours(ids.size(), hits);
  }

  private boolean namesRecords(List<List<String>> truth) {
    List<String> sample = truth.stream().flatMap(List::stream).limit(100).distinct().toList();
    if (sample.isEmpty() || !collection.get(sample, Include.TEXT).isEmpty()) {
      return true;
    }
    warn.accept(
        "The collection has none of the truth's ids, such as '"
            + sample.getFirst()
            + "', so recall is against exact searches instead. To use the truth, give --records"
            + " the file that the collection's ids were loaded from.");
    return false;
  }

  private static boolean ties(double score, double last) {
    return Math.abs(score - last) <= TIE_TOLERANCE * Math.abs(last);
  }
}
