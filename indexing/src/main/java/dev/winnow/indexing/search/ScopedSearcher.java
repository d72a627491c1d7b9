package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.CollectionStatistics;
import org.apache.lucene.search.ConjunctionUtils;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.util.Accountable;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.SmallFloat;

/**
 * Takes BM25's statistics from a caller's scope alone. With the whole collection's, a score would
 * tell one tenant how common a word is in the others' texts.
 */
final class ScopedSearcher extends IndexSearcher {
  private record Lengths(long texts, long words) implements Accountable {
    @Override
    public long ramBytesUsed() {
      return 2 * Long.BYTES;
    }
  }

  private final ReadContext read;
  private final DocFilter scope;

  ScopedSearcher(ReadContext read, DocFilter scope) {
    super(read.reader());
    this.read = read;
    this.scope = scope;
  }

  @Override
  public TermStatistics termStatistics(Term term, int docFreq, long totalTermFreq)
      throws IOException {
    read.yieldOrAbort();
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
      Lengths lengths = read.ofScope(leaf, Lengths.class, () -> lengths(leaf, field));
      texts += lengths.texts();
      words += lengths.words();
    }
    texts = Math.max(1, texts);
    return new CollectionStatistics(field, texts, texts, Math.max(texts, words), texts);
  }

  private Lengths lengths(LeafReaderContext leaf, String field) throws IOException {
    long texts = 0;
    long words = 0;
    NumericDocValues norms = leaf.reader().getNormValues(field);
    if (norms != null) {
      DocIdSetIterator docs = within(scope.matches(leaf), norms);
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
