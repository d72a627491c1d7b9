package dev.winnow.indexing.filter;

import org.apache.lucene.util.FixedBitSet;

/**
 * What the index knows of a filter in one segment: the documents that surely match, and the larger
 * set of those that may. While the two are the same, which is usual, they are one object. It owns
 * its sets and changes them in place.
 */
final class Approximation {
  private final FixedBitSet certain;
  private FixedBitSet possible;

  private Approximation(FixedBitSet certain, FixedBitSet possible) {
    this.certain = certain;
    this.possible = possible;
  }

  static Approximation exactly(FixedBitSet docs) {
    return new Approximation(docs, docs);
  }

  /** The first set matches, the rest of the second may, and no other document does. */
  static Approximation between(FixedBitSet certain, FixedBitSet perhaps) {
    if (perhaps.scanIsEmpty()) {
      return exactly(certain);
    }
    perhaps.or(certain);
    return new Approximation(certain, perhaps);
  }

  FixedBitSet certain() {
    return certain;
  }

  FixedBitSet possible() {
    return possible;
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isExact() {
    return certain == possible;
  }

  void and(Approximation other) {
    if (separatedFor(other)) {
      possible.and(other.possible);
    }
    certain.and(other.certain);
  }

  void or(Approximation other) {
    if (separatedFor(other)) {
      possible.or(other.possible);
    }
    certain.or(other.certain);
  }

  Approximation negated() {
    certain.flip(0, certain.length());
    if (!isExact()) {
      possible.flip(0, possible.length());
    }
    return new Approximation(/* certain= */ possible, /* possible= */ certain);
  }

  /** Gives the two sets an object each unless both are exact, and says if they have. */
  private boolean separatedFor(Approximation other) {
    if (isExact() && !other.isExact()) {
      possible = certain.clone();
    }
    return !isExact();
  }
}
