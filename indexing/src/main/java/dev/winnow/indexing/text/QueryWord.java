package dev.winnow.indexing.text;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.cjk.CJKBigramFilter;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.PositionIncrementAttribute;
import org.apache.lucene.analysis.tokenattributes.TypeAttribute;
import org.jspecify.annotations.Nullable;

/** One word of a search's text, with the terms by which records may have it. */
public final class QueryWord {
  /** Bounds the memory of a text that spells one long word in many ways. */
  private static final int MAX_PARTS = 32;

  /** Analysis makes copies, up to 18 times as long, so a long text is taken in pieces. */
  private static final int PIECE_CHARS = 16_384;

  private final String term;
  private final Set<String> parts = new LinkedHashSet<>();
  private @Nullable String otherForm;
  private int count;

  private QueryWord(String term) {
    this.term = term;
  }

  /**
   * The different words of a text, in the order in which they first occur. It stops at one more
   * than {@code limit}, so that the caller can refuse the text.
   */
  public static List<QueryWord> in(String text, TextAnalyzer analyzer, int version, int limit)
      throws IOException {
    Map<String, QueryWord> words = new LinkedHashMap<>();
    for (int start = 0, end; start < text.length() && words.size() <= limit; start = end) {
      end = endOfPiece(text, start);
      addWords(text.substring(start, end), analyzer.forQueries(version), limit, words);
    }
    return new ArrayList<>(words.values());
  }

  /** Where the next piece ends: after a space if there is one, and never inside a character. */
  private static int endOfPiece(String text, int start) {
    if (text.length() - start <= PIECE_CHARS) {
      return text.length();
    }
    int full = start + PIECE_CHARS;
    for (int end = full; end > start; end--) {
      if (text.charAt(end - 1) <= ' ') {
        return end;
      }
    }
    return Character.isLowSurrogate(text.charAt(full)) ? full - 1 : full;
  }

  private static void addWords(
      String text, Analyzer analyzer, int limit, Map<String, QueryWord> words) throws IOException {
    try (TokenStream tokens = analyzer.tokenStream("", text)) {
      CharTermAttribute term = tokens.addAttribute(CharTermAttribute.class);
      TypeAttribute type = tokens.addAttribute(TypeAttribute.class);
      PositionIncrementAttribute position = tokens.addAttribute(PositionIncrementAttribute.class);
      tokens.reset();
      QueryWord word = null;
      while (words.size() <= limit && tokens.incrementToken()) {
        if (word != null && type.type().equals(CompoundFilter.PART)) {
          word.addPart(term.toString());
        } else if (word != null && position.getPositionIncrement() == 0) {
          word.otherForm = term.toString();
        } else {
          word = words.computeIfAbsent(term.toString(), QueryWord::new);
          word.count++;
          if (type.type().equals(CJKBigramFilter.DOUBLE_TYPE)) {
            word.addIdeographs();
          }
        }
      }
      tokens.end();
    }
  }

  /** A Chinese character means something alone, which a kana or a Korean syllable seldom does. */
  private void addIdeographs() {
    term.codePoints().filter(Character::isIdeographic).forEach(c -> addPart(Character.toString(c)));
  }

  private void addPart(String part) {
    if (parts.size() < MAX_PARTS && !part.equals(term)) {
      parts.add(part);
    }
  }

  public String term() {
    return term;
  }

  /** A second stem of the whole word, if its accents lead to one. */
  public @Nullable String otherForm() {
    return otherForm;
  }

  /** The pieces of an identifier, or of a pair of Chinese characters. Most words have none. */
  public List<String> parts() {
    return List.copyOf(parts);
  }

  /** How often the text has the word. */
  public int count() {
    return count;
  }
}
