package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.text.QueryWord;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.BulkScorer;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/** BM25 over the records that have any of some words. The words are never read as syntax. */
final class TextQuery {
  private static final int DOCS_BETWEEN_TIMEOUT_CHECKS = 1 << 15;

  private final IndexSearcher searcher;
  private final TextAnalyzer analyzer;
  private final int version;
  private final String text;

  /** Checks the text. */
  TextQuery(IndexSearcher searcher, TextAnalyzer analyzer, int version, String text)
      throws IOException {
    this.version = version;
    this.searcher = searcher;
    this.analyzer = analyzer;
    this.text = text;
    words();
  }

  // Not kept: a weight takes over a kilobyte for each word, and a batch holds all its queries.
  private Weight weight() throws IOException {
    Query anyWord = WordClauses.anyOf(words(), searcher);
    return searcher.createWeight(searcher.rewrite(anyWord), ScoreMode.TOP_SCORES, 1);
  }

  private List<QueryWord> words() throws IOException {
    return QueryWord.in(text, analyzer, version, SearchLimits.MAX_WORDS);
  }

  /** The best n live records that pass the filter, best first. */
  ScoredDocs best(int n, @Nullable DocFilter filter, QueryContext context) throws IOException {
    Weight weight = weight();
    BestTexts collector = new BestTexts(n, new Ids(searcher.getIndexReader()));
    for (LeafReaderContext leaf : searcher.getIndexReader().leaves()) {
      BulkScorer scorer = weight.bulkScorer(leaf);
      if (scorer == null) {
        continue;
      }
      Bits accepted =
          filter == null ? leaf.reader().getLiveDocs() : LiveMatches.of(leaf, filter.matches(leaf));
      LeafCollector leafCollector = collector.getLeafCollector(leaf);
      int doc = 0;
      while (doc < leaf.reader().maxDoc()) {
        context.checkTimeout();
        long end =
            Math.min((long) doc + DOCS_BETWEEN_TIMEOUT_CHECKS, DocIdSetIterator.NO_MORE_DOCS);
        doc = scorer.score(leafCollector, accepted, doc, (int) end);
      }
      leafCollector.finish();
    }
    return collector.drain();
  }
}
