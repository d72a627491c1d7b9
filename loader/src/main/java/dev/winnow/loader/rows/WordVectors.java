package dev.winnow.loader.rows;

import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A word and its numbers on each line, with spaces between, as word2vec, GloVe and node2vec write.
 * A first line may give the count and the dimensions. The word can be anything, even a number or a
 * quotation mark, and can have spaces, so each line is split from its end.
 */
final class WordVectors extends Source {
  private static final int SAMPLE_LINES = 100;
  private static final Pattern SIZE = Pattern.compile("(\\d{1,12}) +([2-9]|[1-9]\\d{1,4})");
  private static final Pattern SPACES = Pattern.compile(" +");
  private static final Pattern NUMBER = Pattern.compile("-?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?");

  /** What would be the word in a CSV row whose vector has spaces. */
  private static final Pattern CELLS = Pattern.compile(".+[,;|\\t].*");

  private final TextInput text;
  private final int dimensions;
  private final long declared;
  private long rows;

  private WordVectors(TextInput text, int dimensions, long declared) {
    super(text);
    this.text = text;
    this.dimensions = dimensions;
    this.declared = declared;
  }

  /** Returns null if the file is of another kind. */
  static @Nullable Source open(TextInput text, ReadOptions options) throws IOException {
    List<String> first =
        text.wholeLines()
            .map(String::trim)
            .filter(line -> !isPadding(line))
            .limit(SAMPLE_LINES)
            .toList();
    if (first.isEmpty()
        || !options.columns.isEmpty()
        || (options.separator != null && options.separator != ' ')) {
      return null;
    }
    Matcher size = SIZE.matcher(first.getFirst());
    if (size.matches() && first.size() > 1) {
      int dimensions = Integer.parseInt(size.group(2));
      List<String> rest = first.subList(1, first.size());
      if (CsvLayout.most(rest, line -> trailingNumbers(line) == dimensions)) {
        return new WordVectors(text, dimensions, Long.parseLong(size.group(1)));
      }
      if (rest.getFirst().chars().anyMatch(c -> c < '\t' || Character.isSurrogate((char) c))) {
        throw new BadInputException(
            "this is word2vec's binary format; save it with save_word2vec_format(binary=False)");
      }
    }
    int[] counts = first.stream().mapToInt(WordVectors::trailingNumbers).sorted().toArray();
    int dimensions = counts[counts.length / 2];
    // A first line with few numbers, or that counts its columns, is a header.
    boolean hasWords =
        dimensions > 1
            && trailingNumbers(first.getFirst()) > 0
            && !first.getFirst().matches("\\S+ 0 1( \\d+)*")
            && CsvLayout.most(first, line -> startsWithAWord(line, dimensions));
    return hasWords ? new WordVectors(text, dimensions, -1) : null;
  }

  private static boolean isPadding(String line) {
    return line.isEmpty() || TextInput.isCodeFence(line);
  }

  /** How many numbers end the line. The first token is the word, whatever it looks like. */
  private static int trailingNumbers(String line) {
    String[] tokens = SPACES.split(line, -1);
    int count = 0;
    while (count < tokens.length - 1
        && NUMBER.matcher(tokens[tokens.length - 1 - count]).matches()) {
      count++;
    }
    return count;
  }

  private static boolean startsWithAWord(String line, int dimensions) {
    String word = word(SPACES.split(line, -1), dimensions);
    return trailingNumbers(line) == dimensions
        && !NUMBER.matcher(word).matches()
        && !CELLS.matcher(word).matches();
  }

  private static String word(String[] tokens, int dimensions) {
    return String.join(" ", Arrays.copyOf(tokens, Math.max(0, tokens.length - dimensions)));
  }

  @Override
  @Nullable Object next() throws IOException {
    String content = nextLine();
    if (content != null && rows == 0 && declared >= 0) {
      content = nextLine();
    }
    if (content == null) {
      if (rows < declared) {
        throw new BadInputException(
            "the file is cut short: it has %d of the %d rows that its first line declares",
            rows, declared);
      }
      return null;
    }
    rows++;
    text.checkDecoded(content, place());
    String[] tokens = SPACES.split(content, -1);
    int wordTokens = tokens.length - dimensions;
    String before = wordTokens > 1 ? tokens[wordTokens - 1] : "";
    if (wordTokens < 1 || (before.contains(".") && NUMBER.matcher(before).matches())) {
      throw new BadRowException(
          place(),
          "the line has %d values after its word, and the others have %d"
              .formatted(tokens.length - 1, dimensions),
          content);
    }
    Map<String, Object> row = new LinkedHashMap<>();
    row.put("id", word(tokens, dimensions));
    row.put("vector", Arrays.asList(tokens).subList(wordTokens, tokens.length));
    return row;
  }

  private @Nullable String nextLine() throws IOException {
    while (true) {
      position++;
      String content = text.readLine();
      // Unlike strip, trim leaves the Unicode spaces that vocabularies have as words.
      if (content == null || !isPadding(content.trim())) {
        return content == null ? null : content.trim();
      }
    }
  }
}
