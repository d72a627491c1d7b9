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

  /**
   * The version of the rules that new collections get. A collection keeps its version for life,
   * since its records are found only by the terms that they were indexed under. Version 2 made
   * words of {@code C++}, {@code C#} and {@code .NET}.
   */
  public static final int VERSION = 2;

  private record Variant(TextAnalyzer analyzer, int version, boolean indexing) {}

  private static final Map<Variant, Analyzer> SHARED = new ConcurrentHashMap<>();

  /** The name in requests, replies and stored settings. */
  public String spelling() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The analyzer for records. It is shared and must not be closed. */
  public Analyzer forIndexing(int version) {
    return shared(version, true);
  }

  Analyzer forQueries(int version) {
    return shared(version, false);
  }

  private Analyzer shared(int version, boolean indexing) {
    return SHARED.computeIfAbsent(
        new Variant(this, version, indexing),
        _ ->
            this == STANDARD
                ? new StandardAnalyzer()
                : new UnicodeAnalyzer(this, version, indexing));
  }
}
