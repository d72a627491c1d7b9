package dev.winnow.indexing.text;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;

/**
 * How a collection's text is split into words. Each language is {@link #UNICODE} with its Snowball
 * stemmer. All collections share the Lucene analyzers, and ICU's data is loaded with the first text
 * that is not ASCII.
 */
public enum TextAnalyzer {
  /** Any script, whatever the case, accents and width; identifiers whole and by their parts. */
  UNICODE,
  /** Lucene's {@link StandardAnalyzer}, which only splits and lower-cases. */
  STANDARD,
  ARABIC,
  ARMENIAN,
  BASQUE,
  CATALAN,
  DANISH,
  DUTCH,
  ENGLISH,
  ESTONIAN,
  FINNISH,
  FRENCH,
  GERMAN,
  GREEK,
  HINDI,
  HUNGARIAN,
  INDONESIAN,
  IRISH,
  ITALIAN,
  LITHUANIAN,
  NEPALI,
  NORWEGIAN,
  PORTUGUESE,
  ROMANIAN,
  RUSSIAN,
  SERBIAN,
  SPANISH,
  SWEDISH,
  TAMIL,
  TURKISH,
  YIDDISH;

  private static final Map<TextAnalyzer, Analyzer> FOR_INDEXING = new ConcurrentHashMap<>();
  private static final Map<TextAnalyzer, Analyzer> FOR_QUERIES = new ConcurrentHashMap<>();

  /** The name in requests, replies and stored settings. */
  public String spelling() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The analyzer for records. It is shared and must not be closed. */
  public Analyzer forIndexing() {
    return FOR_INDEXING.computeIfAbsent(this, _ -> create(true));
  }

  Analyzer forQueries() {
    return FOR_QUERIES.computeIfAbsent(this, _ -> create(false));
  }

  private Analyzer create(boolean indexing) {
    return this == STANDARD ? new StandardAnalyzer() : new UnicodeAnalyzer(this, indexing);
  }
}
