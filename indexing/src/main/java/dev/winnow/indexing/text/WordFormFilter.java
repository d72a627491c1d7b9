package dev.winnow.indexing.text;

import java.io.IOException;
import org.apache.lucene.analysis.CharacterUtils;
import org.apache.lucene.analysis.TokenFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.PositionIncrementAttribute;
import org.jspecify.annotations.Nullable;
import org.tartarus.snowball.SnowballStemmer;

/**
 * Folds each word's case and accents, and stems it if there is a stemmer.
 *
 * <p>A word typed without its accents must still be found, so the folded word is stemmed. But
 * stemmers know some endings only by their accents, as in "informação" and "informações". So the
 * word as written is stemmed too, and where that gives another term, it follows at the same
 * position.
 */
final class WordFormFilter extends TokenFilter {
  private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
  private final PositionIncrementAttribute position =
      addAttribute(PositionIncrementAttribute.class);
  private final @Nullable SnowballStemmer stemmer;
  private @Nullable String secondForm;
  private @Nullable State firstForm;

  WordFormFilter(TokenStream words, @Nullable SnowballStemmer stemmer) {
    super(words);
    this.stemmer = stemmer;
  }

  @Override
  public boolean incrementToken() throws IOException {
    if (secondForm != null) {
      restoreState(firstForm);
      term.setEmpty().append(secondForm);
      position.setPositionIncrement(0);
      secondForm = null;
      return true;
    }
    if (!input.incrementToken()) {
      return false;
    }
    if (!UnicodeAnalyzer.isAscii(term)) {
      foldAndStem();
      return true;
    }
    CharacterUtils.toLowerCase(term.buffer(), 0, term.length());
    if (stemmer != null) {
      String stem = stem(term.toString());
      term.setEmpty().append(stem);
    }
    return true;
  }

  private void foldAndStem() {
    String written = Folding.foldCase(term.toString());
    String folded = Folding.foldAccents(written);
    String form = stem(folded);
    term.setEmpty().append(form);
    if (stemmer != null && !folded.equals(written)) {
      String asWritten = stem(written);
      if (!asWritten.equals(form)) {
        secondForm = asWritten;
        firstForm = captureState();
      }
    }
  }

  private String stem(String word) {
    if (stemmer == null) {
      return word;
    }
    stemmer.setCurrent(word);
    stemmer.stem();
    String stem = stemmer.getCurrent();
    stem = stem.isEmpty() ? word : stem;
    return UnicodeAnalyzer.isAscii(stem) ? stem : Folding.foldAccents(stem);
  }

  @Override
  public void reset() throws IOException {
    super.reset();
    secondForm = null;
  }
}
