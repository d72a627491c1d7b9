package dev.winnow.indexing.text;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.lucene.analysis.TokenFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.OffsetAttribute;
import org.apache.lucene.analysis.tokenattributes.TypeAttribute;

/**
 * Gives each identifier whole, and then its parts at every level:
 *
 * <pre>
 *   self.user_name  →  self.user_name  self  user_name  user  name
 *   ERR-1042        →  ERR-1042  ERR  1042
 *   .NET            →  .NET  NET
 *   count++         →  count++  count
 *   C++             →  C++
 * </pre>
 *
 * Lucene's {@code WordDelimiterGraphFilter} has no levels, so it would lose {@code user_name} here.
 * Letters and digits side by side stay together, so that one part number does not find another.
 */
final class CompoundFilter extends TokenFilter {
  /** The type of a part. Parts follow their whole. */
  static final String PART = "<PART>";

  /** From the loosest bond to the tightest. A change of case is tighter still. */
  private static final String SEPARATORS = ":.-_'";

  /** Joining stops here, which keeps every term far below Lucene's limit. */
  private static final int LONGEST_JOINED = 255;

  private static final String LETTERS = StandardTokenizer.TOKEN_TYPES[StandardTokenizer.ALPHANUM];
  private static final String NUMBER = StandardTokenizer.TOKEN_TYPES[StandardTokenizer.NUM];

  private record Span(int start, int end, String type) {}

  private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
  private final OffsetAttribute offsets = addAttribute(OffsetAttribute.class);
  private final TypeAttribute type = addAttribute(TypeAttribute.class);
  private final Queue<Span> waiting = new ArrayDeque<>();
  private final boolean keepsSymbols;
  private String text = "";

  CompoundFilter(TokenStream tokenizer, int version) {
    super(tokenizer);
    keepsSymbols = version >= 2;
  }

  /** The text that the tokenizer is about to read, in which the joints between tokens are seen. */
  void setText(String text) {
    this.text = text;
  }

  @Override
  public boolean incrementToken() throws IOException {
    if (waiting.isEmpty()) {
      if (!input.incrementToken()) {
        return false;
      }
      if (!isWord() || isSimple(offsets.startOffset(), offsets.endOffset())) {
        return true;
      }
      queueCompounds();
    }
    Span next = waiting.remove();
    clearAttributes();
    term.append(text, next.start(), next.end());
    offsets.setOffset(next.start(), next.end());
    type.setType(next.type());
    return true;
  }

  private boolean isWord() {
    return type.type().equals(LETTERS) || type.type().equals(NUMBER);
  }

  private boolean isSimple(int start, int end) {
    for (int at = start; at < end; at++) {
      char c = text.charAt(at);
      if (!Character.isLowerCase(c)
          && (SEPARATORS.indexOf(c) >= 0 || startsByCase(at, start, end))) {
        return false;
      }
    }
    return !hasJointAt(end) && !hasDotBefore(start) && symbolsAt(end) == 0;
  }

  /** True for .NET and .env, but not after another dot or a word. */
  private boolean hasDotBefore(int start) {
    return keepsSymbols
        && text.startsWith(".", start - 1)
        && Character.isLetter(text.charAt(start))
        && !text.startsWith(".", start - 2)
        && !isAsciiLetterOrDigit(start - 2);
  }

  /** How many symbols end the word: two in C++17, one in C# and A+, and none in a+b or page#2. */
  private int symbolsAt(int end) {
    if (!keepsSymbols || end == text.length() || !isSymbol(text.charAt(end))) {
      return 0;
    }
    if (text.startsWith("++", end)) {
      return 2;
    }
    return isAsciiLetterOrDigit(end + 1) ? 0 : 1;
  }

  private static boolean isSymbol(char c) {
    return c == '+' || c == '#';
  }

  /** Only ASCII continues a word here, since Chinese and Japanese follow C# without a space. */
  private boolean isAsciiLetterOrDigit(int at) {
    return at >= 0
        && at < text.length()
        && text.charAt(at) < 0x80
        && Character.isLetterOrDigit(text.charAt(at));
  }

  /** The tokenizer cuts at every hyphen, and at a dot between a letter and a digit. */
  private boolean hasJointAt(int at) {
    return at + 1 < text.length()
        && (text.charAt(at) == '-' || text.charAt(at) == '.')
        && Character.isLetterOrDigit(text.codePointAt(at + 1));
  }

  /** Queues the current token with those joined to it, and the one after them if that was read. */
  private void queueCompounds() throws IOException {
    int start = offsets.startOffset();
    int end = offsets.endOffset();
    boolean overran = false;
    while (!overran && end - start < LONGEST_JOINED && hasJointAt(end) && input.incrementToken()) {
      overran = !isWord() || offsets.startOffset() != end + 1;
      end = overran ? end : offsets.endOffset();
    }
    end += symbolsAt(end);
    boolean dotted = hasDotBefore(start);
    if (dotted) {
      waiting.add(new Span(start - 1, end, LETTERS));
    }
    queue(start, end, dotted ? PART : LETTERS);
    queueParts(start, end, 0);
    if (overran) {
      waiting.add(new Span(offsets.startOffset(), offsets.endOffset(), type.type()));
    }
  }

  /** Queues a word, and again without its symbols unless one letter is left: C++ is not C. */
  private void queue(int start, int end, String wordType) {
    waiting.add(new Span(start, end, wordType));
    int bare = end;
    while (bare > start && isSymbol(text.charAt(bare - 1))) {
      bare--;
    }
    if (bare < end && (bare - start > 1 || Character.isDigit(text.charAt(start)))) {
      waiting.add(new Span(start, bare, PART));
    }
  }

  private void queueParts(int start, int end, int level) {
    if (level > SEPARATORS.length()) {
      return;
    }
    boolean byCase = level == SEPARATORS.length();
    int from = start;
    for (int at = start; at < end; at++) {
      if (byCase ? startsByCase(at, start, end) : separates(at, start, end, level)) {
        queuePart(from, at, level);
        from = byCase ? at : at + 1;
      }
    }
    if (from == start) {
      queueParts(start, end, level + 1);
    } else {
      queuePart(from, end, level);
    }
  }

  private void queuePart(int start, int end, int level) {
    // The lone letters in "it's" and "l'eau" would match half of all records.
    int shortest = level == SEPARATORS.indexOf('\'') ? 2 : 1;
    if (end - start >= shortest) {
      queue(start, end, PART);
      queueParts(start, end, level + 1);
    }
  }

  /** A dot between digits belongs to the number, as in 3.14. */
  private boolean separates(int at, int start, int end, int level) {
    char c = text.charAt(at);
    return c == SEPARATORS.charAt(level)
        && !(c == '.'
            && at > start
            && at + 1 < end
            && Character.isDigit(text.charAt(at - 1))
            && Character.isDigit(text.charAt(at + 1)));
  }

  /** True at the capitals that start "Name" in userName, HTTPName and utf8Name, but not in URLs. */
  private boolean startsByCase(int at, int start, int end) {
    if (at == start || !Character.isUpperCase(text.charAt(at))) {
      return false;
    }
    return Character.isLowerCase(text.charAt(at - 1))
        || (at + 1 < end
            && Character.isLowerCase(text.charAt(at + 1))
            && !(at + 2 == end && text.charAt(at + 1) == 's'));
  }

  @Override
  public void reset() throws IOException {
    super.reset();
    waiting.clear();
  }

  @Override
  public void close() throws IOException {
    super.close();
    text = "";
  }
}
