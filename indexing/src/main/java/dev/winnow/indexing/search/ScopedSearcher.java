package dev.winnow.indexing.search;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.CollectionStatistics;
import org.apache.lucene.search.ConjunctionUtils;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.SmallFloat;

/**
 * Takes BM25's statistics from a caller's scope alone. With the whole collection's, a score would
 * tell one tenant how common a word is in the others' texts.
 */
final class ScopedSearcher extends IndexSearcher {
  private record Lengths(long texts, long words) {}

  /** By the identity of a scope's matches in a segment, which the filter cache keeps alive. */
  private static final Cache<FixedBitSet, Lengths> LENGTHS =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  private final DocFilter scope;
  private final Runnable yieldOrAbort;

  ScopedSearcher(IndexReader reader, DocFilter scope, Runnable yieldOrAbort) {
    super(reader);
    this.scope = scope;
    this.yieldOrAbort = yieldOrAbort;
  }

  @Override
  public TermStatistics termStatistics(Term term, int docFreq, long totalTermFreq)
      throws IOException {
    yieldOrAbort.run();
    long texts = 0;
    for (LeafReaderContext leaf : leafContexts) {
      PostingsEnum postings = leaf.reader().postings(term, PostingsEnum.NONE);
      if (postings != null) {
        DocIdSetIterator docs = within(scope.matches(leaf), postings);
        while (docs.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
          texts++;
        }
      }
    }
    // Lucene wants a positive count. A word that the scope lacks scores no hit anyway.
    return new TermStatistics(term.bytes(), Math.max(1, texts), Math.max(1, texts));
  }

  @Override
  public CollectionStatistics collectionStatistics(String field) throws IOException {
    long texts = 0;
    long words = 0;
    for (LeafReaderContext leaf : leafContexts) {
      FixedBitSet matches = scope.matches(leaf);
      Lengths lengths = LENGTHS.getIfPresent(matches);
      if (lengths == null) {
        lengths = lengths(leaf, field, matches);
        LENGTHS.put(matches, lengths);
      }
      texts += lengths.texts();
      words += lengths.words();
    }
    texts = Math.max(1, texts);
    return new CollectionStatistics(field, texts, texts, Math.max(texts, words), texts);
  }

  private static Lengths lengths(LeafReaderContext leaf, String field, FixedBitSet matches)
      throws IOException {
    long texts = 0;
    long words = 0;
    NumericDocValues norms = leaf.reader().getNormValues(field);
    if (norms != null) {
      DocIdSetIterator docs = within(matches, norms);
      while (docs.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
        int length = SmallFloat.byte4ToInt((byte) norms.longValue());
        texts += length > 0 ? 1 : 0;
        words += length;
      }
    }
    return new Lengths(texts, words);
  }

  private static DocIdSetIterator within(FixedBitSet matches, DocIdSetIterator docs) {
    var scoped = new BitSetIterator(matches, matches.approximateCardinality());
    return ConjunctionUtils.intersectIterators(List.of(scoped, docs));
  }
}
