package dev.winnow.indexing.search;

import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.text.QueryWord;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BoostQuery;
import org.apache.lucene.search.BulkScorer;
import org.apache.lucene.search.ConstantScoreQuery;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.FieldDoc;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.search.TopFieldCollector;
import org.apache.lucene.search.TopFieldCollectorManager;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/** BM25 over the records that have any of some words. The words are never read as syntax. */
final class TextQuery {
  private static final int DOCS_BETWEEN_TIMEOUT_CHECKS = 1 << 15;

  /** Ties go by id, not by document number, so that a longer list starts with the shorter one. */
  private static final Sort BEST_FIRST =
      new Sort(SortField.FIELD_SCORE, new SortField(DocumentLayout.ID, SortField.Type.STRING_VAL));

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
    if (words().size() > SearchLimits.MAX_WORDS) {
      throw new InvalidInputException(
          "text has more than " + SearchLimits.MAX_WORDS + " different words; shorten it");
    }
  }

  // A weight takes over a kilobyte for each word and a batch holds all its queries, so it is
  // rebuilt.
  private Weight weight() throws IOException {
    Query anyWord = anyOf(words());
    return searcher.createWeight(searcher.rewrite(anyWord), ScoreMode.TOP_SCORES, 1);
  }

  private List<QueryWord> words() throws IOException {
    return QueryWord.in(text, analyzer, version, SearchLimits.MAX_WORDS);
  }

  /** The best n live records that pass the filter, best first. */
  ScoredDocs best(int n, @Nullable DocFilter filter, QueryContext context) throws IOException {
    Weight weight = weight();
    TopFieldCollector collector = new TopFieldCollectorManager(BEST_FIRST, n, n).newCollector();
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
    ScoreDoc[] best = collector.topDocs().scoreDocs;
    int[] docs = new int[best.length];
    float[] scores = new float[best.length];
    for (int i = 0; i < best.length; i++) {
      docs[i] = best[i].doc;
      scores[i] = (float) ((FieldDoc) best[i]).fields[0];
    }
    return new ScoredDocs(docs, scores);
  }

  /** Every word gets a clause. Parts and other forms get theirs while Lucene's limit allows. */
  private Query anyOf(List<QueryWord> words) throws IOException {
    Map<Query, Float> weights = new LinkedHashMap<>();
    for (QueryWord word : words) {
      weights.put(query(word.term()), (float) word.count());
    }
    for (QueryWord word : words) {
      addOtherForm(weights, word);
      addParts(weights, word);
    }
    BooleanQuery.Builder any = new BooleanQuery.Builder();
    weights.forEach((query, weight) -> any.add(new BoostQuery(query, weight), Occur.SHOULD));
    return any.build();
  }

  private static void addOtherForm(Map<Query, Float> weights, QueryWord word) {
    String other = word.otherForm();
    if (other != null && weights.size() < SearchLimits.MAX_WORDS) {
      weights.merge(query(word.term()), -word.count() / 2f, Float::sum);
      weights.merge(query(other), word.count() / 2f, Float::sum);
    }
  }

  /**
   * The parts of a word such as {@code user_name} together weigh as much as one word. BM25 alone
   * would still put a short text that has the parts above a long one that has the whole. So the
   * whole also earns the most that its parts could, and always comes first.
   */
  private void addParts(Map<Query, Float> weights, QueryWord word) throws IOException {
    List<String> parts = word.parts();
    if (parts.isEmpty() || weights.size() + parts.size() >= SearchLimits.MAX_WORDS) {
      return;
    }
    float weight = (float) word.count() / parts.size();
    float mostForParts = 0;
    for (String part : parts) {
      weights.merge(query(part), weight, Float::sum);
      mostForParts += weight * highestScore(part);
    }
    weights.merge(new ConstantScoreQuery(query(word.term())), mostForParts, Float::sum);
  }

  private float highestScore(String word) throws IOException {
    Term term = new Term(DocumentLayout.TEXT, word);
    int records = searcher.getIndexReader().docFreq(term);
    // In a scope, the score must not show whether a record outside it has the word.
    if (records == 0 && !(searcher instanceof ScopedSearcher)) {
      return 0;
    }
    TermStatistics rarity = searcher.termStatistics(term, records, records);
    return searcher
        .getSimilarity()
        .scorer(1, searcher.collectionStatistics(DocumentLayout.TEXT), rarity)
        .score(Float.MAX_VALUE, 1);
  }

  private static Query query(String word) {
    return new TermQuery(new Term(DocumentLayout.TEXT, word));
  }
}
