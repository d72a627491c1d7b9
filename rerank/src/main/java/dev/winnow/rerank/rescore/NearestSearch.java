package dev.winnow.rerank.rescore;

import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.internal.search.SearchedSegment;
import dev.winnow.rerank.internal.search.Shortlists;
import dev.winnow.rerank.internal.search.TopScores;
import dev.winnow.rerank.rescore.VectorReads.Scoring;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.IndexSearcher;

/**
 * Finds the nearest documents of a field in Winnow's format: searches the codes in RAM, and has the
 * candidates scored exactly, in as many prefetched rounds as the query's {@link SearchRule} needs.
 * A segment in any other format is scanned exactly. Thread-safe, and cheap to make. The caller
 * holds the searcher's reader open during a call.
 */
public final class NearestSearch {
  /** Each search under way holds a bit for every document, so only this many share their reads. */
  public static final int MAX_TOGETHER = 16;

  private final IndexSearcher searcher;
  private final String field;
  private final Rescorer rescorer;

  /** A search under way, and the places of the vectors that it wants scored next. */
  private static final class Pending {
    final float[] vector;
    final QueryContext context;
    final Shortlists shortlists;
    final TopScores best;
    int[] wanted = new int[0];

    Pending(NearestQuery query, QueryContext context, Shortlists shortlists) {
      this.vector = query.vector();
      this.context = context;
      this.shortlists = shortlists;
      this.best = new TopScores(query.k());
    }
  }

  public NearestSearch(IndexSearcher searcher, String field, Rescorer rescorer) {
    this.searcher = searcher;
    this.field = field;
    this.rescorer = rescorer;
  }

  /**
   * The best k, and any rescored documents that tie with the kth. There are fewer only if fewer
   * live documents match.
   *
   * @throws IllegalArgumentException if the field is of other dimensions
   */
  public ScoredDocs find(NearestQuery query, QueryContext context) throws IOException {
    return findTogether(List.of(query), List.of(context)).getFirst();
  }

  /**
   * Runs several searches, whose reads overlap. A page that two want at once is requested once.
   *
   * @param contexts one for each query; shared work is divided among them by their candidates
   */
  public List<ScoredDocs> findAll(List<NearestQuery> queries, List<QueryContext> contexts)
      throws IOException {
    List<ScoredDocs> results = new ArrayList<>();
    for (int from = 0; from < queries.size(); from += MAX_TOGETHER) {
      int to = Math.min(queries.size(), from + MAX_TOGETHER);
      results.addAll(findTogether(queries.subList(from, to), contexts.subList(from, to)));
    }
    return results;
  }

  private List<ScoredDocs> findTogether(List<NearestQuery> queries, List<QueryContext> contexts)
      throws IOException {
    List<Pending> searches = new ArrayList<>();
    try {
      for (int i = 0; i < queries.size(); i++) {
        NearestQuery query = queries.get(i);
        QueryContext context = contexts.get(i);
        List<LeafReaderContext> withoutCodes = new ArrayList<>();
        List<SearchedSegment> segments =
            SearchedSegment.of(searcher.getIndexReader(), field, query, withoutCodes);
        Pending search = new Pending(query, context, Shortlists.of(segments, query, context));
        searches.add(search);
        if (!withoutCodes.isEmpty()) {
          ScoredDocs scanned =
              rescorer.scan(
                  searcher,
                  withoutCodes,
                  field,
                  query.vector(),
                  query.k(),
                  query.filter(),
                  context);
          search.best.addAll(scanned.docs(), scanned.scores());
        }
        search.wanted = search.shortlists.first();
      }
      VectorReads reads = new VectorReads(searcher.getIndexReader(), field);
      for (List<Pending> round = unsure(searches); !round.isEmpty(); round = unsure(round)) {
        readRound(round, reads);
      }
      List<ScoredDocs> results = new ArrayList<>();
      for (Pending search : searches) {
        results.add(search.best.toScoredDocs());
      }
      return results;
    } finally {
      for (Pending search : searches) {
        search.shortlists.close();
      }
    }
  }

  private static List<Pending> unsure(List<Pending> searches) {
    List<Pending> unsure = new ArrayList<>();
    for (Pending search : searches) {
      if (search.wanted.length > 0) {
        unsure.add(search);
      }
    }
    return unsure;
  }

  private void readRound(List<Pending> searches, VectorReads reads) throws IOException {
    long start = System.nanoTime();
    List<Scoring> batch = new ArrayList<>();
    long total = 0;
    for (Pending search : searches) {
      batch.add(reads.new Scoring(search.vector, search.wanted));
      total += search.wanted.length;
    }
    QueryContext round = searches.getFirst().context.withSameDeadline();
    try {
      rescorer.score(searcher, reads, batch, start, round);
    } finally {
      long before = 0;
      for (Pending search : searches) {
        search.context.add(
            round
                .profile()
                .share(before, before + search.wanted.length, total)
                .plus(Profile.ROUND));
        before += search.wanted.length;
      }
    }
    for (int i = 0; i < batch.size(); i++) {
      Pending search = searches.get(i);
      search.best.addAll(batch.get(i).docs, batch.get(i).scores);
      search.wanted = search.shortlists.next(search.best.nth());
    }
  }
}
