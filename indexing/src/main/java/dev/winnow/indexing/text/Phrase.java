package dev.winnow.indexing.text;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.OffsetAttribute;
import org.apache.lucene.analysis.tokenattributes.TypeAttribute;

/**
 * Some words in order, to be looked for in records' texts. An identifier among them counts whole.
 *
 * <p>The index has no positions, so order is judged by analyzing the stored text again. It goes by
 * offsets, since an identifier's parts and Chinese pairs overlap: two words are side by side when
 * no whole token lies between them. So "user name" is in {@code get user_name}, as "get user" is.
 */
public final class Phrase {
  private static final int TOKENS_BETWEEN_YIELDS = 1_024;

  private record Token(String term, int start, int end, boolean isPart) {}

  /** The phrase's first {@code words} words were found, the last of them at these offsets. */
  private record Partial(int words, int start, int end) {}

  private final Analyzer forRecords;
  private final List<Token> words = new ArrayList<>();
  private final List<List<String>> forms = new ArrayList<>();
  private final Set<String> terms = new HashSet<>();

  public Phrase(String text, TextAnalyzer analyzer, int version) {
    forRecords = analyzer.forIndexing(version);
    anyToken(analyzer.forQueries(version), text, () -> {}, this::add);
  }

  private boolean add(Token token) {
    if (!token.isPart()) {
      if (words.isEmpty() || words.getLast().start() != token.start()) {
        words.add(token);
        forms.add(new ArrayList<>());
      }
      forms.getLast().add(token.term());
      terms.add(token.term());
    }
    return false;
  }

  /** For each word in order, the one or two terms by which a record may have it. */
  public List<List<String>> words() {
    return forms.stream().map(List::copyOf).toList();
  }

  /**
   * Whether a text has any of the words. {@code yieldOrAbort} may wait or throw, here and below.
   */
  public boolean anyIn(String text, Runnable yieldOrAbort) {
    return anyToken(forRecords, text, yieldOrAbort, token -> terms.contains(token.term()));
  }

  /** Whether a text has all the words, in any order. */
  public boolean allIn(String text, Runnable yieldOrAbort) {
    List<List<String>> missing = new ArrayList<>(forms);
    return anyToken(
        forRecords,
        text,
        yieldOrAbort,
        token ->
            terms.contains(token.term())
                && missing.removeIf(word -> word.contains(token.term()))
                && missing.isEmpty());
  }

  /** Whether a text has the words side by side. */
  public boolean occursIn(String text, Runnable yieldOrAbort) {
    Map<Partial, Integer> open = new HashMap<>();
    return anyToken(forRecords, text, yieldOrAbort, token -> advance(open, token));
  }

  /**
   * Takes a text's next token, and says whether it completes the phrase.
   *
   * @param open each partial match, with the offset before which its next word must start
   */
  private boolean advance(Map<Partial, Integer> open, Token token) {
    open.values().removeIf(limit -> limit <= token.start());
    open.replaceAll(
        (partial, limit) -> token.start() >= partial.end() ? Math.min(limit, token.end()) : limit);
    if (!terms.contains(token.term())) {
      return false;
    }
    List<Integer> reached = new ArrayList<>();
    if (forms.getFirst().contains(token.term())) {
      reached.add(1);
    }
    for (Partial partial : open.keySet()) {
      if (continues(partial, token)) {
        reached.add(partial.words() + 1);
      }
    }
    for (int count : reached) {
      open.putIfAbsent(new Partial(count, token.start(), token.end()), Integer.MAX_VALUE);
    }
    return reached.contains(words.size());
  }

  private boolean continues(Partial partial, Token token) {
    int next = partial.words();
    boolean pairsOverlap = words.get(next).start() < words.get(next - 1).end();
    return forms.get(next).contains(token.term())
        && token.start() > partial.start()
        && (token.start() < partial.end()) == pairsOverlap;
  }

  /** Offers the tokens in the order in which they start, until one passes. */
  private static boolean anyToken(
      Analyzer analyzer, String text, Runnable yieldOrAbort, Predicate<Token> test) {
    try (TokenStream tokens = analyzer.tokenStream("", text)) {
      CharTermAttribute term = tokens.addAttribute(CharTermAttribute.class);
      OffsetAttribute offsets = tokens.addAttribute(OffsetAttribute.class);
      TypeAttribute type = tokens.addAttribute(TypeAttribute.class);
      tokens.reset();
      boolean passed = false;
      for (int count = 0; !passed && tokens.incrementToken(); count++) {
        if (count % TOKENS_BETWEEN_YIELDS == 0) {
          yieldOrAbort.run();
        }
        boolean isPart = type.type().equals(CompoundFilter.PART);
        passed =
            test.test(
                new Token(term.toString(), offsets.startOffset(), offsets.endOffset(), isPart));
      }
      tokens.end();
      return passed;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
