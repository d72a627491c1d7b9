package dev.winnow.indexing.search;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BoostQuery;
import org.apache.lucene.search.BulkScorer;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/** BM25 over the records that have any of some words. The words are never read as syntax. */
final class TextQuery {
  private static final int DOCS_BETWEEN_TIMEOUT_CHECKS = 1 << 15;

  private final IndexSearcher searcher;
  private final String text;

  /** Checks the text. */
  TextQuery(IndexSearcher searcher, String text) throws IOException {
    words(text);
    this.searcher = searcher;
    this.text = text;
  }

  // Not kept: a weight takes over a kilobyte for each word, and a batch holds all its queries.
  private Weight weight() throws IOException {
    BooleanQuery.Builder anyWord = new BooleanQuery.Builder();
    words(text)
        .forEach(
            (word, count) -> {
              Query term = new TermQuery(new Term(DocumentLayout.TEXT, word));
              anyWord.add(new BoostQuery(term, (float) count), Occur.SHOULD);
            });
    return searcher.createWeight(searcher.rewrite(anyWord.build()), ScoreMode.TOP_SCORES, 1);
  }

  private static Map<String, Integer> words(String text) throws IOException {
    Map<String, Integer> counts = new LinkedHashMap<>();
    try (TokenStream tokens = DocumentLayout.analyzer().tokenStream(DocumentLayout.TEXT, text)) {
      CharTermAttribute word = tokens.addAttribute(CharTermAttribute.class);
      tokens.reset();
      while (tokens.incrementToken()) {
        counts.merge(word.toString(), 1, Integer::sum);
        if (counts.size() > SearchLimits.MAX_WORDS) {
          throw new InvalidInputException(
              "text has more than " + SearchLimits.MAX_WORDS + " different words; shorten it");
        }
      }
      tokens.end();
    }
    return counts;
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
