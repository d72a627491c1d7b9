package dev.winnow.indexing.filter;

import dev.winnow.indexing.model.InvalidInputException;

/** The one rule that every stored or searched string obeys: UTF-8 can carry it. */
public final class Unicode {
  private Unicode() {}

  /**
   * Refuses half a surrogate pair, which would otherwise be stored as another character.
   *
   * @param what how the message refers to the string
   * @throws InvalidInputException naming the character and its place
   */
  public static void check(String what, String string) {
    int at = loneSurrogate(string);
    if (at >= 0) {
      throw new InvalidInputException(
          "%s has half a surrogate pair (\\u%04x at character %d); send whole Unicode characters"
              .formatted(what, (int) string.charAt(at), at));
    }
  }

  private static int loneSurrogate(String string) {
    int at = 0;
    while (at < string.length()) {
      int codePoint = string.codePointAt(at);
      if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
        return at;
      }
      at += Character.charCount(codePoint);
    }
    return -1;
  }
}
