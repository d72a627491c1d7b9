package dev.winnow.loader.rows;

import java.io.IOException;

/** A text file, whose rows are named by their line. */
abstract class TextSource implements Source {
  final TextInput text;

  /** Where the current row starts, counted from 1. */
  long line;

  TextSource(TextInput text) {
    this.text = text;
  }

  @Override
  public Place place() {
    return Place.line(text.name(), text.linesBefore() + Math.max(line, 1));
  }

  @Override
  public double progress() {
    return text.progress();
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
