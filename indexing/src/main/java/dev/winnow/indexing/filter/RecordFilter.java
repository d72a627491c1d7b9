package dev.winnow.indexing.filter;

import dev.winnow.indexing.input.InvalidInputException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A condition on a record's metadata. Filters are immutable and compare by value.
 *
 * <p>A key is a path into the metadata, with a dot between levels. A condition on a key holds when
 * it holds for any value under that key, so for any element of an array.
 */
public sealed interface RecordFilter {
  /** The deepest that filters and operators may nest. */
  int MAX_DEPTH = 32;

  /** The most conditions in one filter. A whole {@code $in} list counts as one. */
  int MAX_CLAUSES = 1_024;

  /** The most values in one {@code $in} or {@code $nin} list. */
  int MAX_IN_VALUES = 65_536;

  /** The empty filter, {@code {}}, which every record matches. */
  RecordFilter ALL = new And(List.of());

  /**
   * Reads a filter in MongoDB's spelling.
   *
   * @throws InvalidInputException naming the place, the value and the remedy, if any part is
   *     unknown, malformed or over a limit
   */
  static RecordFilter parse(JsonNode json) {
    return new FilterParser().parse(json);
  }

  /**
   * Whether a filter states no condition, as {@code {}} and {@code {"$and": [{}]}} do.
   *
   * <p>A default method would make {@link And} initialize this interface, while {@link #ALL}
   * initializes {@code And}, so two threads could deadlock.
   */
  static boolean isEmpty(RecordFilter filter) {
    return filter.equals(ALL);
  }

  /** Every clause holds. */
  record And(List<RecordFilter> clauses) implements RecordFilter {
    public And {
      clauses = List.copyOf(clauses);
    }
  }

  /** At least one clause holds. */
  record Or(List<RecordFilter> clauses) implements RecordFilter {
    public Or {
      clauses = List.copyOf(clauses);
    }
  }

  /** The clause does not hold. */
  record Not(RecordFilter clause) implements RecordFilter {}

  /** The key has a value other than null. */
  record Exists(String key) implements RecordFilter {}

  /** The key has one string, number or boolean, and no array lies on the way to it. */
  record SingleValued(String key) implements RecordFilter {}

  /** The key has one of the values. */
  record In(String key, Set<Value> values) implements RecordFilter {
    public In {
      // Set.copyOf probes linearly, so values chosen to collide would take quadratic time.
      values = Collections.unmodifiableSet(new HashSet<>(values));
    }
  }

  /**
   * The key has a value above the lower bound and a value below the upper one. In an array these
   * may be different elements. At least one bound is present.
   */
  record Range(String key, @Nullable Bound lower, @Nullable Bound upper) implements RecordFilter {
    public Range {
      if (lower == null && upper == null) {
        throw new InvalidInputException("a range on \"" + key + "\" needs a bound");
      }
    }
  }

  /** One end of a {@link Range}. Its value is a number or an instant. */
  record Bound(Value value, boolean inclusive) {
    public Bound {
      if (!value.isOrdered()) {
        throw new InvalidInputException("only numbers and instants can bound a range");
      }
    }
  }
}
