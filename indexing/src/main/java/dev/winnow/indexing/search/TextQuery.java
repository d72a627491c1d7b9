package dev.winnow.indexing.search;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.text.QueryWord;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BoostQuery;
import org.apache.lucene.search.ConstantScoreQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.search.Weight;

/** BM25 over the records that have any of some words. The words are never read as syntax. */
final class TextQuery {

  private final IndexSearcher searcher;
  private final CollectionSpec settings;
  private final String text;

  /** Checks the text. */
  TextQuery(IndexSearcher searcher, CollectionSpec settings, String text) throws IOException {
    this.searcher = searcher;
    this.settings = settings;
    this.text = text;
    if (words().size() > SearchLimits.MAX_WORDS) {
      throw new InvalidInputException(
          "text has more than " + SearchLimits.MAX_WORDS + " different words; shorten it");
    }
  }

  /** A scorer takes over a kilobyte for each word, so a batch keeps its queries and not those. */
  TextScorer scorer(QueryContext work) throws IOException {
    BooleanQuery.Builder any = new BooleanQuery.Builder();
    clauses().forEach((query, weight) -> any.add(new BoostQuery(query, weight), Occur.SHOULD));
    Weight weight = searcher.createWeight(searcher.rewrite(any.build()), ScoreMode.TOP_SCORES, 1);
    return new TextScorer(weight, searcher.getIndexReader().leaves(), work);
  }

  /**
   * The score that no text reaches, which is the sum of the words' rarities. A word that no record
   * has counts too, so that matching only "the" of a long question is worth little.
   */
  double ceiling() throws IOException {
    double sum = 0;
    if (searcher.collectionStatistics(DocumentLayout.TEXT) != null) {
      for (Map.Entry<Query, Float> clause : clauses().entrySet()) {
        sum +=
            clause.getValue()
                * (clause.getKey() instanceof TermQuery word ? highestScore(word.getTerm()) : 1);
      }
    }
    return sum > 0 ? sum : 1;
  }

  private List<QueryWord> words() throws IOException {
    return QueryWord.in(
        text, settings.analyzer(), settings.analyzerVersion(), SearchLimits.MAX_WORDS);
  }

  /** Every word gets a clause. Parts and other forms get theirs while Lucene's limit allows. */
  private Map<Query, Float> clauses() throws IOException {
    List<QueryWord> words = words();
    Map<Query, Float> weights = new LinkedHashMap<>();
    for (QueryWord word : words) {
      weights.put(query(word.term()), (float) word.count());
    }
    for (QueryWord word : words) {
      addOtherForm(weights, word);
      addParts(weights, word);
    }
    return weights;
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
      Term term = new Term(DocumentLayout.TEXT, part);
      // In a scope, the score must not show whether a record outside it has the word.
      if (searcher instanceof ScopedSearcher || searcher.getIndexReader().docFreq(term) > 0) {
        mostForParts += weight * highestScore(term);
      }
    }
    weights.merge(new ConstantScoreQuery(query(word.term())), mostForParts, Float::sum);
  }

  private float highestScore(Term term) throws IOException {
    int records = Math.max(1, searcher.getIndexReader().docFreq(term));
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
