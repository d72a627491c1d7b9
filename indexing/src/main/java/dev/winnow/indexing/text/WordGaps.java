package dev.winnow.indexing.text;

import com.ibm.icu.text.BreakIterator;
import com.ibm.icu.text.UnicodeSet;
import com.ibm.icu.text.UnicodeSet.SpanCondition;
import com.ibm.icu.util.ULocale;

/**
 * Puts spaces between the words that Lucene's {@code StandardTokenizer} would leave joined. {@code
 * ICUTokenizer} needs no such help, but it is slower, and would load ICU for every text.
 */
final class WordGaps {
  /** Thai, Lao, Khmer and Burmese, which are written without spaces. ICU has their dictionaries. */
  private static final UnicodeSet UNSPACED = new UnicodeSet("[:Line_Break=SA:]").freeze();

  /** Korean endings follow any word directly, as in API를 and 2024년. */
  private static final UnicodeSet HANGUL = new UnicodeSet("[:Hangul:]").freeze();

  private static final UnicodeSet EITHER = new UnicodeSet(UNSPACED).addAll(HANGUL).freeze();

  private WordGaps() {}

  static String insert(String text) {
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
}
