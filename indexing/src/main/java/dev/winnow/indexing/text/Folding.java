package dev.winnow.indexing.text;

import com.ibm.icu.text.FilteredNormalizer2;
import com.ibm.icu.text.Normalizer2;
import com.ibm.icu.text.UnicodeSet;
import org.apache.lucene.analysis.icu.ICUFoldingFilter;

/** Gives one spelling to what readers take for the same text. */
final class Folding {
  /**
   * NFKC, except where it would harm the splitting into words: it takes apart some Thai and Lao
   * letters that the dictionaries know only whole, and runs ™ and ½ into what stands before them.
   */
  private static final Normalizer2 COMPATIBLE =
      new FilteredNormalizer2(
          Normalizer2.getNFKCInstance(), new UnicodeSet("[^ำຳໜໝ™℠¼-¾⅐-⅟]").freeze());

  private static final Normalizer2 CASELESS = Normalizer2.getNFKCCasefoldInstance();

  /**
   * Lucene's folding, only where writers leave marks out. In kana, Thai and the Indic scripts a
   * mark makes another word, as in バス (bus) and パス (pass), and й is a letter of its own.
   */
  private static final Normalizer2 UNACCENTED =
      new FilteredNormalizer2(
          ICUFoldingFilter.NORMALIZER,
          new UnicodeSet(
                  "[[:Latin:][:Greek:][:Cyrillic:][:Arabic:][:Hebrew:][:Common:][:Inherited:][:Nd:]"
                      + "-[йー\\u3099\\u309A]]")
              .freeze());

  /** Unicode's bound for stream-safe text. Sorting a run of marks takes quadratic time. */
  private static final int MAX_MARKS_IN_A_ROW = 30;

  private Folding() {}

  /** Composes accents, and resolves ligatures and widths. Case stays, since it marks parts. */
  static String normalize(String text) {
    StringBuilder plain = new StringBuilder(text.length());
    int marks = 0;
    for (int at = 0; at < text.length(); ) {
      int character = text.codePointAt(at);
      at += Character.charCount(character);
      if (!isVariationSelector(character)) {
        marks = COMPATIBLE.hasBoundaryBefore(character) ? 0 : marks + 1;
        if (marks <= MAX_MARKS_IN_A_ROW) {
          plain.appendCodePoint(character);
        }
      }
    }
    return COMPATIBLE.normalize(plain).replace('’', '\'').replace('‐', '-');
  }

  static String foldCase(String word) {
    return CASELESS.normalize(word);
  }

  /** For a word whose case is folded. */
  static String foldAccents(String word) {
    return UNACCENTED.normalize(word);
  }

  private static boolean isVariationSelector(int character) {
    return (character >= 0xFE00 && character <= 0xFE0F)
        || (character >= 0xE0100 && character <= 0xE01EF);
  }
}
