package dev.winnow.indexing.tune;

import static dev.winnow.indexing.record.DocumentLayout.VECTOR;

import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.search.ReadContext;
import dev.winnow.indexing.tune.ExactNeighbours.Answer;
import dev.winnow.indexing.tune.TuneOutcome.Setting;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One search depth, measured on every tuning query.
 *
 * @param cost the mean work of a query in page reads. It is counted, not timed, so that the choice
 *     does not depend on what else the machine is doing or on what happens to be cached.
 */
record Trial(Setting setting, double cost) {
  /** A prefetched page costs some microseconds, and scoring a code some tens of nanoseconds. */
  private static final double CODES_PER_PAGE = 100;

  /** Leaves a one in forty chance that the true recall lies below the bound. */
  private static final double STANDARD_ERRORS = 1.96;

  static Trial run(
      ReadContext call,
      List<Answer> answers,
      @Nullable DocFilter filter,
      double oversample,
      SearchDepth depth)
      throws IOException {
    int n = answers.size();
    double[] recalls = new double[n];
    long[] nanos = new long[n];
    QueryContext work = call.newContext();
    for (int i = 0; i < n; i++) {
      Answer answer = answers.get(i);
      SearchDepth withOrigin =
          answer.query().origin() < 0
              ? depth
              : new SearchDepth(depth.k() + 1, depth.candidates() + 1, depth.ef());
      long start = System.nanoTime();
      Shortlist shortlist =
          CandidateSearch.find(
              call.reader(), VECTOR, answer.query().vector(), withOrigin, filter, work);
      ScoredDocs scored =
          call.rescorer(PrefetchMode.ADAPTIVE).rescore(call.searcher(), VECTOR, shortlist, work);
      nanos[i] = System.nanoTime() - start;
      recalls[i] = recall(answer, scored);
    }
    Arrays.sort(nanos);
    double recall = Arrays.stream(recalls).sum() / n;
    double variance =
        Arrays.stream(recalls).map(r -> (r - recall) * (r - recall)).sum() / Math.max(1, n - 1);
    double margin = Math.max(STANDARD_ERRORS * Math.sqrt(variance / n), smallestMargin(answers));
    double pages = (double) work.profile().pages() / n;
    return new Trial(
        new Setting(
            oversample,
            depth.ef(),
            depth.candidates(),
            recall,
            Math.max(0, recall - margin),
            pages,
            nanos[(n - 1) / 2] / 1e6,
            nanos[(int) Math.ceil(0.99 * n) - 1] / 1e6),
        pages + work.profile().visited() / CODES_PER_PAGE / n);
  }

  /** The rule of three: no miss in n tries is still in keeping with a rate of 3 / n. */
  static double smallestMargin(List<Answer> answers) {
    return 3.0 / answers.stream().mapToLong(Answer::hits).sum();
  }

  private static double recall(Answer answer, ScoredDocs scored) {
    int right = 0;
    for (int i = 0; i < scored.docs().length && scored.scores()[i] >= answer.lowestScore(); i++) {
      if (scored.docs()[i] != answer.query().origin()) {
        right++;
      }
    }
    return (double) Math.min(right, answer.hits()) / answer.hits();
  }

  /** A trial without a single miss counts, since no other could do better on these queries. */
  boolean reaches(double target) {
    return setting.recallLowerBound() >= target || setting.recall() == 1;
  }
}
