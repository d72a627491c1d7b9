package dev.winnow.rerank.read;

import java.util.Objects;

/** Some adjacent bytes of a file. An empty range costs no page. */
public record ByteRange(RangeFile file, long offset, int length) {
  /** Throws {@link IndexOutOfBoundsException} if the range is not within the file. */
  public ByteRange {
    Objects.checkFromIndexSize(offset, length, file.pages().length());
  }
}
