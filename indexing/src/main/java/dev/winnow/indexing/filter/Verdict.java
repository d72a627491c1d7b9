package dev.winnow.indexing.filter;

import org.apache.lucene.util.FixedBitSet;

/**
 * What the index knows of a filter in one segment: the documents that surely match, and the larger
 * set of those that may. While the two are the same, which is usual, they are one object. A verdict
 * owns its sets and changes them in place.
 */
final class Verdict {
  private final FixedBitSet sure;
  private FixedBitSet possible;

  private Verdict(FixedBitSet sure, FixedBitSet possible) {
    this.sure = sure;
    this.possible = possible;
  }

  static Verdict exactly(FixedBitSet docs) {
    return new Verdict(docs, docs);
  }

  /** The first set matches, the rest of the second may, and no other document does. */
  static Verdict between(FixedBitSet sure, FixedBitSet perhaps) {
    if (perhaps.scanIsEmpty()) {
      return exactly(sure);
    }
    perhaps.or(sure);
    return new Verdict(sure, perhaps);
  }

  FixedBitSet sure() {
    return sure;
  }

  FixedBitSet possible() {
    return possible;
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isExact() {
    return sure == possible;
  }

  void and(Verdict other) {
    if (separatedFor(other)) {
      possible.and(other.possible);
    }
    sure.and(other.sure);
  }

  void or(Verdict other) {
    if (separatedFor(other)) {
      possible.or(other.possible);
    }
    sure.or(other.sure);
  }

  Verdict negated() {
    sure.flip(0, sure.length());
    if (!isExact()) {
      possible.flip(0, possible.length());
    }
    return new Verdict(/* sure= */ possible, /* possible= */ sure);
  }

  /** Gives the two sets an object each unless both verdicts are exact, and says if they have. */
  private boolean separatedFor(Verdict other) {
    if (isExact() && !other.isExact()) {
      possible = sure.clone();
    }
    return !isExact();
  }
}
