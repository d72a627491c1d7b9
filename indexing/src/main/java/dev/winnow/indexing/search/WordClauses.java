package dev.winnow.indexing.search;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.text.QueryWord;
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
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TermStatistics;

/**
 * Turns a search's words into a Lucene query that matches any of them.
 *
 * <p>The parts of a word such as {@code user_name} together weigh as much as one word. BM25 alone
 * would still put a short text that has the parts above a long one that has the whole. So the whole
 * also earns the most that its parts could, and always comes first.
 */
final class WordClauses {
  private final IndexSearcher searcher;
  private final Map<Query, Float> weights = new LinkedHashMap<>();

  private WordClauses(IndexSearcher searcher) {
    this.searcher = searcher;
  }

  /** Every word gets a clause. Parts and other forms get theirs while Lucene's limit allows. */
  static Query anyOf(List<QueryWord> words, IndexSearcher searcher) throws IOException {
    WordClauses clauses = new WordClauses(searcher);
    for (QueryWord word : words) {
      clauses.add(query(word.term()), word.count());
    }
    for (QueryWord word : words) {
      clauses.addOtherForm(word);
      clauses.addParts(word);
    }
    BooleanQuery.Builder any = new BooleanQuery.Builder();
    clauses.weights.forEach(
        (query, weight) -> any.add(new BoostQuery(query, weight), Occur.SHOULD));
    return any.build();
  }

  private void addOtherForm(QueryWord word) {
    String other = word.otherForm();
    if (other != null && hasRoomFor(1)) {
      add(query(word.term()), -word.count() / 2f);
      add(query(other), word.count() / 2f);
    }
  }

  private void addParts(QueryWord word) throws IOException {
    List<String> parts = word.parts();
    if (parts.isEmpty() || !hasRoomFor(parts.size() + 1)) {
      return;
    }
    float weight = (float) word.count() / parts.size();
    float mostForParts = 0;
    for (String part : parts) {
      add(query(part), weight);
      mostForParts += weight * highestScore(part);
    }
    add(new ConstantScoreQuery(query(word.term())), mostForParts);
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

  private boolean hasRoomFor(int clauses) {
    return weights.size() + clauses <= SearchLimits.MAX_WORDS;
  }

  private void add(Query query, float weight) {
    weights.merge(query, weight, Float::sum);
  }

  private static Query query(String word) {
    return new TermQuery(new Term(DocumentLayout.TEXT, word));
  }
}
