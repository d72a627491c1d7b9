package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.RecordFilter.Text;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.text.Phrase;
import dev.winnow.indexing.text.TextAnalyzer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads {@code $text} conditions under one analyzer, each of them once. For one thread. */
final class TextConditions {
  private final TextAnalyzer analyzer;
  private final int version;
  private final Map<String, Phrase> phrases = new HashMap<>();

  TextConditions(TextAnalyzer analyzer, int version) {
    this.analyzer = analyzer;
    this.version = version;
  }

  /** For each word in order, the terms by which a record may have it. */
  List<List<String>> words(Text condition) {
    return phrase(condition).words();
  }

  boolean holds(Text condition, @Nullable String text, Runnable yieldOrAbort) {
    return text != null
        && switch (condition.match()) {
          case ALL -> phrase(condition).allIn(text, yieldOrAbort);
          case ANY -> phrase(condition).anyIn(text, yieldOrAbort);
          case PHRASE -> phrase(condition).occursIn(text, yieldOrAbort);
        };
  }

  private Phrase phrase(Text condition) {
    return phrases.computeIfAbsent(condition.words(), this::analyze);
  }

  /** No words are refused, since either reading of them would widen some delete. */
  private Phrase analyze(String text) {
    Phrase phrase = new Phrase(text, analyzer, version);
    int words = phrase.words().size();
    if (words == 0) {
      throw new InvalidInputException(
          "filter on $text: %s has no words; give at least one".formatted(Excerpt.of(text)));
    }
    if (words > RecordFilter.MAX_TEXT_WORDS) {
      throw new InvalidInputException(
          "filter on $text: %s has %d words, and the limit is %d; shorten it"
              .formatted(Excerpt.of(text), words, RecordFilter.MAX_TEXT_WORDS));
    }
    return phrase;
  }
}
