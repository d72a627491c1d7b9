package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;

/** A term that is added to each record's score. It lies between 0 and its weight. */
public sealed interface Boost {
  /** The most terms in one search. */
  int MAX_TERMS = 16;

  /** A negative weight lowers the records that the term applies to. */
  double weight();

  /** The weight, for a record that matches. */
  record Matching(RecordFilter filter, double weight) implements Boost {
    public Matching {
      checkWeight(weight);
    }
  }

  /**
   * The weight at the origin, halved with every half-life of distance from it. Instants count as
   * seconds since 1970.
   */
  record Decay(String key, double origin, double halfLife, double weight) implements Boost {
    public Decay {
      MetadataFields.checkKey("key", key);
      checkPositive("half_life", halfLife);
      checkWeight(weight);
    }

    double at(double value) {
      return weight * Math.exp(-Math.abs(value - origin) / halfLife * Math.log(2));
    }
  }

  /** Half the weight at the pivot, and nearly all of it far above. */
  record Saturation(String key, double pivot, double weight) implements Boost {
    public Saturation {
      MetadataFields.checkKey("key", key);
      checkPositive("pivot", pivot);
      checkWeight(weight);
    }

    double at(double value) {
      return value > 0 ? weight / (1 + pivot / value) : 0;
    }
  }

  private static void checkWeight(double weight) {
    if (!(Math.abs(weight) <= FusionSpec.MAX_NUMBER)) {
      throw new InvalidInputException(
          "weight must be a number from -%d to %1$d, not %s"
              .formatted(FusionSpec.MAX_NUMBER, weight));
    }
  }

  private static void checkPositive(String field, double value) {
    if (!(value > 0 && Double.isFinite(value))) {
      throw new InvalidInputException(field + " must be above 0, not " + value);
    }
  }
}
