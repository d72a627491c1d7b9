package dev.winnow.indexing.search;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.text.QueryWord;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.HashMap;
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
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/**
 * BM25 over the records that have any of some words. The words are never read as syntax. It takes
 * over a kilobyte for each word, and counts its time as the search's work. For one thread.
 */
final class TextQuery {
  private static final int DOCS_BETWEEN_TIMEOUT_CHECKS = 1 << 15;

  private final ReadContext read;
  private final QueryContext work;
  private final IndexSearcher searcher;
  private final Map<Query, Float> clauses = new LinkedHashMap<>();
  private final Weight weight;
  private final Map<Integer, Float> remembered = new HashMap<>();

  /** Every word gets a clause. Parts and other forms get theirs while Lucene's limit allows. */
  TextQuery(ReadContext read, String text, QueryContext work) throws IOException {
    this.read = read;
    this.work = work;
    DocFilter scope = read.scope();
    searcher = scope == null ? read.searcher() : new ScopedSearcher(read, scope);
    List<QueryWord> words = words(read.settings(), text);
    words.forEach(word -> clauses.put(query(word.term()), (float) word.count()));
    for (QueryWord word : words) {
      addOtherForm(word);
      addParts(word);
    }
    BooleanQuery.Builder any = new BooleanQuery.Builder();
    clauses.forEach((query, boost) -> any.add(new BoostQuery(query, boost), Occur.SHOULD));
    weight = searcher.createWeight(searcher.rewrite(any.build()), ScoreMode.TOP_SCORES, 1);
  }

  /** The different words of a text. Refuses too many. */
  static List<QueryWord> words(CollectionSpec settings, String text) throws IOException {
    int limit = SearchLimits.MAX_WORDS;
    List<QueryWord> words =
        QueryWord.in(text, settings.analyzer(), settings.analyzerVersion(), limit);
    if (words.size() > limit) {
      throw new InvalidInputException(
          "text has more than " + limit + " different words; shorten it");
    }
    return words;
  }

  /** Passes a segment's accepted matches to a collector, which may have low scores skipped. */
  void collect(LeafReaderContext leaf, @Nullable Bits accepted, LeafCollector collector)
      throws IOException {
    long start = System.nanoTime();
    BulkScorer scorer = weight.bulkScorer(leaf);
    for (int doc = 0; scorer != null && doc < leaf.reader().maxDoc(); ) {
      work.checkTimeout();
      long end = Math.min((long) doc + DOCS_BETWEEN_TIMEOUT_CHECKS, DocIdSetIterator.NO_MORE_DOCS);
      doc = scorer.score(collector, accepted, doc, (int) end);
    }
    work.add(Profile.ofSearch(0, System.nanoTime() - start));
  }

  /** Keeps a score that a collector was given, so that {@link #scores} need not read it again. */
  void remember(int doc, float score) {
    remembered.put(doc, score);
  }

  /** The scores of documents in ascending order, with 0 for one that has none of the words. */
  float[] scores(int[] docs) throws IOException {
    long start = System.nanoTime();
    float[] scores = new float[docs.length];
    int scoredLeaf = -1;
    Scorer scorer = null;
    for (int i = 0; i < docs.length; i++) {
      Float known = remembered.get(docs[i]);
      if (known != null) {
        scores[i] = known;
        continue;
      }
      work.checkTimeout();
      LeafReaderContext leaf = read.leafOf(docs[i]);
      if (leaf.ord != scoredLeaf) {
        scoredLeaf = leaf.ord;
        scorer = weight.scorer(leaf);
      }
      int doc = docs[i] - leaf.docBase;
      if (scorer != null
          && (scorer.docID() < doc ? scorer.iterator().advance(doc) : scorer.docID()) == doc) {
        scores[i] = scorer.score();
      }
    }
    work.add(Profile.ofSearch(0, System.nanoTime() - start));
    return scores;
  }

  /**
   * The score that no text reaches, which is the sum of the words' rarities. A word that no record
   * has counts too, so that matching only "the" of a long question is worth little.
   */
  double ceiling() throws IOException {
    double sum = 0;
    if (searcher.collectionStatistics(DocumentLayout.TEXT) != null) {
      for (Map.Entry<Query, Float> clause : clauses.entrySet()) {
        sum +=
            clause.getValue()
                * (clause.getKey() instanceof TermQuery word ? highestScore(word.getTerm()) : 1);
      }
    }
    return sum > 0 ? sum : 1;
  }

  private void addOtherForm(QueryWord word) {
    String other = word.otherForm();
    if (other != null && clauses.size() < SearchLimits.MAX_WORDS) {
      clauses.merge(query(word.term()), -word.count() / 2f, Float::sum);
      clauses.merge(query(other), word.count() / 2f, Float::sum);
    }
  }

  /**
   * The parts of a word such as {@code user_name} together weigh as much as one word. BM25 alone
   * would still put a short text that has the parts above a long one that has the whole. So the
   * whole also earns the most that its parts could, and always comes first.
   */
  private void addParts(QueryWord word) throws IOException {
    List<String> parts = word.parts();
    if (parts.isEmpty() || clauses.size() + parts.size() >= SearchLimits.MAX_WORDS) {
      return;
    }
    float each = (float) word.count() / parts.size();
    float mostForParts = 0;
    for (String part : parts) {
      clauses.merge(query(part), each, Float::sum);
      Term term = new Term(DocumentLayout.TEXT, part);
      // In a scope, the score must not show whether a record outside it has the word.
      if (searcher instanceof ScopedSearcher || searcher.getIndexReader().docFreq(term) > 0) {
        mostForParts += each * highestScore(term);
      }
    }
    clauses.merge(new ConstantScoreQuery(query(word.term())), mostForParts, Float::sum);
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
