package dev.winnow.indexing.filter;

import dev.winnow.indexing.model.InvalidInputException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A condition on a record's id, text and metadata. Filters are immutable and compare by value.
 *
 * <p>A key is a path into the metadata, with a dot between levels. A condition on a key holds when
 * it holds for any value under that key, so for any element of an array.
 */
public sealed interface RecordFilter {
  /** The deepest that filters and operators may nest. */
  int MAX_DEPTH = 32;

  /** The most conditions in one filter. A whole {@code $in} counts as one, but not {@code $all}. */
  int MAX_CLAUSES = 1_024;

  /** The most values in one {@code $in} or {@code $nin} list. */
  int MAX_IN_VALUES = 65_536;

  /** The most {@code $text} conditions in one filter. Each may have to analyze a record's text. */
  int MAX_TEXT_CONDITIONS = 64;

  /** The most characters in all of a filter's {@code $text} conditions. */
  int MAX_TEXT_CHARS = 16_384;

  /** The most words in one {@code $text} condition. */
  int MAX_TEXT_WORDS = 1_024;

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
   * Reads a filter that confines a caller, such as a token's. A null, an empty object or an empty
   * prefix in it is usually an unset variable, and would open other tenants' records.
   *
   * @throws InvalidInputException if it has one of those, or excludes no record
   */
  static RecordFilter parseScope(JsonNode json) {
    RecordFilter filter = parse(json);
    FilterParser.refuseUnset(json, "filter");
    if (!Counterexamples.existFor(filter)) {
      throw new InvalidInputException(
          "filter would match every record; give a condition such as {\"tenant\": \"acme\"}");
    }
    return filter;
  }

  /**
   * Checks the filter of a delete, an update or a replace.
   *
   * @throws InvalidInputException if it excludes no record, unless it is the one way to say so
   */
  static void checkChange(RecordFilter filter) {
    if (!filter.equals(new IdPrefix("")) && !Counterexamples.existFor(filter)) {
      throw new InvalidInputException(
          "filter is empty or always true, and would match every record; if you mean that, write"
              + " {\"$id\": {\"$prefix\": \"\"}}, or in a delete say \"all\": true");
    }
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

  /** The heap that a parsed filter takes, rounded up. */
  static long heapBytes(RecordFilter filter) {
    return FilterParts.heapBytes(filter);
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

  /** The record's id is one of these, given in UTF-8. */
  record IdIn(TermSet ids) implements RecordFilter {}

  /** The record's id starts so. */
  record IdPrefix(String prefix) implements RecordFilter {}

  /** The record's text has these words, as the collection's analyzer reads both. */
  record Text(Match match, String words) implements RecordFilter {
    /** Every word, at least one, or all of them side by side. */
    public enum Match {
      ALL,
      ANY,
      PHRASE
    }
  }

  /** A condition on one metadata key. */
  sealed interface OnKey extends RecordFilter {
    String key();
  }

  /** The key has a value other than null. */
  record Exists(String key) implements OnKey {}

  /** The key has one string, number or boolean, and no array lies on the way to it. */
  record SingleValued(String key) implements OnKey {}

  /** The key has one of the values. */
  record In(String key, TermSet values) implements OnKey {
    public In(String key, Collection<Value> values) {
      this(key, new TermSet(values.stream().map(Value::bytes).toList()));
    }
  }

  /** The key has a string that starts so. */
  record Prefix(String key, String prefix) implements OnKey {}

  /** The key has an array of this length. */
  record Size(String key, int length) implements OnKey {}

  /**
   * The key has an array, and the condition holds when one of its elements alone is taken as the
   * key's value. An element that is itself an array is not opened for comparisons.
   */
  record AnyElement(String key, RecordFilter condition) implements OnKey {}

  /** The key has an array, and the condition holds for one object in it, whose keys it names. */
  record AnyObject(String key, RecordFilter condition) implements OnKey {}

  /**
   * The key has a value above the lower bound and a value below the upper one. In an array these
   * may be different elements. At least one bound is present.
   */
  record Range(String key, @Nullable Bound lower, @Nullable Bound upper) implements OnKey {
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
