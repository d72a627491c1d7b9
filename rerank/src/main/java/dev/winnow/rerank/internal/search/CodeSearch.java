package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Quantizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.IntFunction;
import org.apache.lucene.util.IntsRefBuilder;

/**
 * One query's search of the codes of many segments. For one thread.
 *
 * <p>All segments feed one beam. Each first searches as widely as its share of the vectors
 * suggests. By then the beam's floor is nearly final, and each goes on only while it can reach that
 * floor. So a segment that holds all the answers gets the whole width, and the others cost little.
 */
final class CodeSearch implements AutoCloseable {
  /** As many sets as there have been searches at once, however many threads took part. */
  private static final Deque<Visited> SPARE = new ConcurrentLinkedDeque<>();

  private final List<SegmentSearch> searches = new ArrayList<>();
  private final int[] bases;
  private final Visited visited = Objects.requireNonNullElseGet(SPARE.pollFirst(), Visited::new);
  private final CandidateQueue finds;
  private final QueryContext context;
  private final int eligible;
  private long reportedVisits;

  /**
   * @param segments of one field, in ascending order of their doc bases
   * @param newFinds makes the finds, given how many vectors there are to be found at most
   */
  CodeSearch(
      List<SearchedSegment> segments,
      float[] query,
      IntFunction<CandidateQueue> newFinds,
      QueryContext context) {
    long start = System.nanoTime();
    this.context = context;
    int[] counts = new int[segments.size()];
    int total = 0;
    for (int i = 0; i < counts.length; i++) {
      counts[i] = segments.get(i).eligible();
      total += counts[i];
    }
    eligible = total;
    finds = newFinds.apply(Math.max(1, total));
    bases = new int[segments.size()];
    if (total > 0) {
      visited.reset(segments.getLast().docBase() + segments.getLast().vectors().layout().size());
    }
    Quantizer preparer = null;
    float[] prepared = query;
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] > 0) {
        SearchedSegment segment = segments.get(i);
        Quantizer quantizer = segment.vectors().layout().quantizer();
        if (preparer == null || !preparer.preparesLike(quantizer)) {
          preparer = quantizer;
          prepared = quantizer.prepare(query);
        }
        bases[searches.size()] = segment.docBase();
        searches.add(new SegmentSearch(segment, counts[i], prepared, visited, finds, context));
      }
    }
    report(start);
  }

  CandidateQueue finds() {
    return finds;
  }

  /** At least as many as there are docs to be found. */
  int eligible() {
    return eligible;
  }

  /**
   * Searches until nothing can reach the bar. It can be called again after the bar is lowered.
   *
   * @return false if a walk was cut short by its budget
   */
  boolean run(WalkBudget budget) {
    long start = System.nanoTime();
    try {
      context.checkTimeout();
      for (SegmentSearch search : searches) {
        search.begin(budget, eligible);
      }
      boolean complete = true;
      for (SegmentSearch search : searches) {
        complete &= search.finish(budget);
      }
      return complete;
    } finally {
      report(start);
    }
  }

  private void report(long startNanos) {
    long visits = 0;
    for (SegmentSearch search : searches) {
      visits += search.visits();
    }
    context.add(Profile.ofSearch(visits - reportedVisits, System.nanoTime() - startNanos));
    reportedVisits = visits;
  }

  /** See {@link SegmentSearch#appendDocs}. */
  void appendDocs(int id, int from, int to, IntsRefBuilder docs, int limit) {
    int found = Arrays.binarySearch(bases, 0, searches.size(), id);
    searches.get(found >= 0 ? found : -2 - found).appendDocs(id, from, to, docs, limit);
  }

  @Override
  public void close() {
    SPARE.addFirst(visited);
  }
}
