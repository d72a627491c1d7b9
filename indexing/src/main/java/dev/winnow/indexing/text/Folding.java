package dev.winnow.indexing.text;

import com.ibm.icu.text.BreakIterator;
import com.ibm.icu.text.FilteredNormalizer2;
import com.ibm.icu.text.Normalizer2;
import com.ibm.icu.text.UnicodeSet;
import com.ibm.icu.text.UnicodeSet.SpanCondition;
import com.ibm.icu.util.ULocale;
import org.apache.lucene.analysis.icu.ICUFoldingFilter;

/** Gives one spelling to what readers take for the same text. Its first use loads ICU. */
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

  /** Thai, Lao, Khmer and Burmese, which are written without spaces. ICU has their dictionaries. */
  private static final UnicodeSet UNSPACED = new UnicodeSet("[:Line_Break=SA:]").freeze();

  /** Korean endings follow any word directly, as in API를 and 2024년. */
  private static final UnicodeSet HANGUL = new UnicodeSet("[:Hangul:]").freeze();

  private static final UnicodeSet EITHER = new UnicodeSet(UNSPACED).addAll(HANGUL).freeze();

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

  /**
   * Puts spaces between the words that Lucene's {@code StandardTokenizer} would leave joined.
   * {@code ICUTokenizer} needs no such help, but it is slower, and would load ICU for every text.
   */
  static String withWordGaps(String text) {
    if (EITHER.containsNone(text)) {
      return text;
    }
    BreakIterator words = BreakIterator.getWordInstance(ULocale.ROOT);
    StringBuilder spaced = new StringBuilder(text.length());
    for (int at = 0; at < text.length(); ) {
      int korean = EITHER.span(text, at, SpanCondition.NOT_CONTAINED);
      int unspaced = HANGUL.span(text, korean, SpanCondition.SIMPLE);
      int end = UNSPACED.span(text, unspaced, SpanCondition.SIMPLE);
      spaced.append(text, at, korean).append(' ').append(text, korean, unspaced).append(' ');
      if (unspaced < end) {
        appendWords(text.substring(unspaced, end), words, spaced);
      }
      at = end;
    }
    return spaced.toString();
  }

  private static void appendWords(String run, BreakIterator words, StringBuilder spaced) {
    words.setText(run);
    for (int start = words.first(), end; (end = words.next()) != BreakIterator.DONE; start = end) {
      spaced.append(run, start, end).append(' ');
    }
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
