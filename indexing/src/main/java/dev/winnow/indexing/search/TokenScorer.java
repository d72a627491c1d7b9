package dev.winnow.indexing.search;

import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.token.MaxSim;
import dev.winnow.rerank.token.TokenRescorer;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.util.Set;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/** Scores records by MaxSim with one query's token vectors, on one view. For one thread. */
public final class TokenScorer {
  /** The score of a record without token vectors, which is below every other. */
  public static final float NO_TOKENS = TokenRescorer.NO_TOKENS;

  /** One record is held at a time, as stored and as floats. */
  private static final int HEAP_PER_STORED_BYTE = 4;

  private static final int CANDIDATE_BYTES = 160;

  private final ReadContext view;
  private final TokenVectors query;
  private final TokenRescorer.Source source;

  /**
   * Memory is taken and charged only during each call, so a batch of searches needs no more than
   * one.
   *
   * @param query as {@link CollectionSpec#checkTokens} returned it
   * @param work is given the pages that are read
   */
  public TokenScorer(ReadContext view, TokenVectors query, PrefetchMode mode, QueryContext work) {
    this.view = view;
    this.query = query;
    source = view.tokens(mode, work);
  }

  /** The {@code token_depth} that finds the best {@code wanted} records with this recall. */
  public static int defaultDepth(ReadContext view, int wanted, double recall) {
    return Math.min(
        TokenRescorer.depth(wanted, recall, view.reader().numDocs()), SearchLimits.MAX_K);
  }

  /** Each document's exact score, in the order given. */
  public float[] exact(int[] docs) throws IOException {
    return charged(docs, rescorer -> rescorer.exact(docs));
  }

  /**
   * Each document's score, in the order given: exact if it may be among the best {@code wanted},
   * and otherwise an estimate that ranks below those.
   *
   * @param added what will be added to each score before ranking, or null
   */
  public TokenRescorer.Scores best(int[] docs, float @Nullable [] added, int wanted, double recall)
      throws IOException {
    return charged(docs, rescorer -> rescorer.best(docs, added, wanted, recall));
  }

  private <T> T charged(int[] docs, IOFunction<TokenRescorer, T> scoring) throws IOException {
    RecordSizes sizes = new RecordSizes(view.reader(), Set.of(RecordPart.TOKEN_VECTORS));
    long largest = 0;
    for (int doc : docs) {
      largest = Math.max(largest, sizes.of(doc));
    }
    long bytes =
        MaxSim.heapBytes(query)
            + HEAP_PER_STORED_BYTE * largest
            + (long) CANDIDATE_BYTES * docs.length;
    view.caller().reserve().accept(bytes);
    try {
      return scoring.apply(new TokenRescorer(new MaxSim(query, view.settings().metric()), source));
    } finally {
      view.caller().reserve().accept(-bytes);
    }
  }
}
