package dev.winnow.indexing.text;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.cjk.CJKBigramFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.jspecify.annotations.Nullable;
import org.tartarus.snowball.SnowballStemmer;

/**
 * Finds words in any script.
 *
 * <pre>
 *   normalize   ﬁ → fi, Ａ → A, ﾃﾞ → デ                 {@link Folding#normalize}
 *   split       by Unicode's rules, and by dictionary    {@link Folding#withWordGaps}
 *   compounds   getUserName → getUserName get User Name  {@link CompoundFilter}
 *   pairs       도서관 → 도서 서관                        Chinese, Japanese and Korean
 *   forms       Cafés → cafes, or cafe in a language     {@link WordFormFilter}
 * </pre>
 *
 * Chinese, Japanese and Korean are cut into overlapping pairs, not by a dictionary, which would cut
 * a word differently inside a longer one and then miss it. Records also have each character alone,
 * so that words of one character are found.
 */
final class UnicodeAnalyzer extends Analyzer {
  private static final int PAIRED_SCRIPTS =
      CJKBigramFilter.HAN
          | CJKBigramFilter.HIRAGANA
          | CJKBigramFilter.KATAKANA
          | CJKBigramFilter.HANGUL;

  private final TextAnalyzer language;
  private final int version;
  private final boolean indexing;

  UnicodeAnalyzer(TextAnalyzer language, int version, boolean indexing) {
    this.version = version;
    this.language = language;
    this.indexing = indexing;
  }

  @Override
  protected TokenStreamComponents createComponents(String field) {
    Tokenizer tokenizer = new StandardTokenizer();
    CompoundFilter compounds = new CompoundFilter(tokenizer, version);
    TokenStream pairs = new CJKBigramFilter(compounds, PAIRED_SCRIPTS, indexing);
    return new TokenStreamComponents(
        reader -> {
          try (reader) {
            String given = reader.readAllAsString();
            String text = isAscii(given) ? given : Folding.withWordGaps(Folding.normalize(given));
            compounds.setText(text);
            tokenizer.setReader(new StringReader(text));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        new WordFormFilter(pairs, stemmer()));
  }

  /** A new stemmer, for one thread. Snowball names each class after its language. */
  private @Nullable SnowballStemmer stemmer() {
    if (language == TextAnalyzer.UNICODE) {
      return null;
    }
    String name = language.name().charAt(0) + language.spelling().substring(1);
    try {
      return Class.forName("org.tartarus.snowball.ext." + name + "Stemmer")
          .asSubclass(SnowballStemmer.class)
          .getConstructor()
          .newInstance();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Lucene has no stemmer for " + name, e);
    }
  }

  /** ASCII has nothing to fold but its case, so it never waits for ICU to load or to run. */
  static boolean isAscii(CharSequence text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 0x80) {
        return false;
      }
    }
    return true;
  }
}
