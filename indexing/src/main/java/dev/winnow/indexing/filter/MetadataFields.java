package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.Key.Mark;
import dev.winnow.indexing.model.InvalidInputException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.document.BinaryPoint;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.IndexableField;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Indexes any metadata in three Lucene fields, so that new keys and mixed types need no schema.
 *
 * <p>Every value, and every array's length, becomes a term behind its {@link Key}. Numbers, and
 * strings that are instants, also become points, for ranges. A point holds only a short hash of its
 * key. Ranges are exact all the same: a match must also carry the full key's {@link Mark} term, and
 * a record in which two keys share a hash is refused.
 *
 * <p>A dot in a name is indexed like the dot between two levels. So one record can give a key
 * twice, as {@code {"a.b": 1, "a": {"b": 2}}} does, and the key then has both values.
 */
public final class MetadataFields {
  /** The deepest that objects and arrays may nest in metadata. */
  public static final int MAX_DEPTH = 32;

  /**
   * The most significant digits in a decimal. JSON parsers stop at 1,000 digits, and a decimal may
   * be written back with a few more than it came with.
   */
  private static final int MAX_DECIMAL_DIGITS = 900;

  static final String TERMS = "metadata.terms";

  /** Every record of format 3 has this term. No key's prefix starts with its byte. */
  static final BytesRef ALL_INSTANTS_ARE_POINTS = new BytesRef(new byte[] {(byte) 0xFE});

  static final String NUMBERS = "metadata.numbers";
  static final String INSTANTS = "metadata.instants";

  private static final FieldType TERMS_TYPE = new FieldType(StringField.TYPE_NOT_STORED);
  private static final FieldType POINT_TYPE = new FieldType();

  static {
    TERMS_TYPE.setTokenized(true);
    TERMS_TYPE.freeze();
    POINT_TYPE.setDimensions(1, Key.POINT_BYTES);
    POINT_TYPE.freeze();
  }

  /** Null while metadata is only checked. */
  private final @Nullable PackedTerms terms;

  private final List<IndexableField> fields = new ArrayList<>();
  private final Set<BytesRef> pointTermsInArrays = new HashSet<>();
  private final Set<BytesRef> keysBesideDottedNames = new HashSet<>();

  /** From the part of a key's hash that points hold to a further part, which tells keys apart. */
  private final Map<Long, Long> pointKeys = new HashMap<>();

  private MetadataFields(@Nullable PackedTerms terms) {
    this.terms = terms;
  }

  /**
   * The check that metadata must pass before it is logged. Lucene accepts the fields of what
   * passes.
   *
   * @throws InvalidInputException naming the key and the cause
   */
  public static void check(JsonNode metadata) {
    if (!metadata.isObject()) {
      throw new InvalidInputException("metadata must be an object, not " + Excerpt.of(metadata));
    }
    new MetadataFields(null).addProperties(null, metadata, 1, false, false);
  }

  /** The fields for metadata that passed {@link #check}. */
  public static List<IndexableField> of(JsonNode metadata) {
    PackedTerms terms = new PackedTerms();
    terms.add(ALL_INSTANTS_ARE_POINTS);
    MetadataFields builder = new MetadataFields(terms);
    builder.fields.add(new Field(TERMS, terms, TERMS_TYPE));
    builder.addProperties(null, metadata, 1, false, false);
    return builder.fields;
  }

  /**
   * Refuses a dotted path that no record can have.
   *
   * @param field the request field that holds the path, for the message
   */
  public static void checkKey(String field, String path) {
    checkKey(field, new Key(path));
  }

  private static void checkKey(String field, Key key) {
    try {
      key.check();
    } catch (InvalidInputException e) {
      throw new InvalidInputException(
          field + " " + Excerpt.of(key.path()) + ": " + e.getMessage(), e);
    }
  }

  /** The value at a dotted path, if the metadata matches {@link RecordFilter.SingleValued}. */
  public static @Nullable Value singleValue(JsonNode metadata, String path) {
    JsonNode node = MetadataValues.single(metadata, path);
    return node == null ? null : Value.of(node);
  }

  static String pointField(Value value) {
    return value.isInstant() ? INSTANTS : NUMBERS;
  }

  private void addProperties(
      @Nullable Key parent, JsonNode object, int depth, boolean inArray, boolean dotsAbove) {
    boolean mayRepeat = dotsAbove || (terms != null && hasDottedName(object));
    for (Map.Entry<String, JsonNode> property : object.properties()) {
      Key key = parent == null ? new Key(property.getKey()) : parent.child(property.getKey());
      checkKey("metadata key", key);
      JsonNode node = property.getValue();
      if (!node.isNull()) {
        describe(key, node, inArray, mayRepeat);
        add(key, node, depth, inArray, mayRepeat);
      }
    }
  }

  private static boolean hasDottedName(JsonNode object) {
    for (String name : object.propertyNames()) {
      if (name.indexOf('.') >= 0) {
        return true;
      }
    }
    return false;
  }

  /** Adds what is true of a key, as opposed to its values. */
  private void describe(Key key, JsonNode node, boolean inArray, boolean mayRepeat) {
    if (terms == null) {
      return;
    }
    terms.add(key.term(Mark.EXISTS));
    boolean repeated = mayRepeat && !keysBesideDottedNames.add(new BytesRef(key.termPrefix()));
    if (inArray || repeated || node.isContainer()) {
      terms.add(key.term(Mark.COMPOUND));
    }
    if (repeated) {
      terms.add(key.term(Mark.SCATTERED));
    }
    if (node.isArray()) {
      terms.add(key.term(Value.ofLength(node.size())));
    }
  }

  private void add(Key key, JsonNode node, int depth, boolean inArray, boolean mayRepeat) {
    if (!node.isContainer()) {
      addScalar(key, node, inArray);
    } else if (depth == MAX_DEPTH) {
      throw refusal(key, "nested more than " + MAX_DEPTH + " deep; flatten it");
    } else if (node.isObject()) {
      addProperties(key, node, depth + 1, inArray, mayRepeat);
    } else {
      if (inArray && terms != null) {
        terms.add(key.term(Mark.SCATTERED));
      }
      for (JsonNode element : node) {
        if (!element.isNull()) {
          add(key, element, depth + 1, true, mayRepeat);
        }
      }
    }
  }

  private void addScalar(Key key, JsonNode node, boolean inArray) {
    if (node.isBigDecimal() && node.decimalValue().precision() > MAX_DECIMAL_DIGITS) {
      throw refusal(
          key,
          "the number has more than " + MAX_DECIMAL_DIGITS + " digits; round it, or send a string");
    }
    Value value;
    try {
      value = Value.of(node);
    } catch (InvalidInputException e) {
      throw refusal(key, String.valueOf(e.getMessage()));
    }
    Value ordered = value.isOrdered() ? value : Value.ordered(node);
    if (terms == null) {
      if (ordered != null) {
        requireOwnHash(key);
      }
      return;
    }
    BytesRef term = key.term(value);
    if (ordered == null) {
      terms.add(term);
    } else if (!inArray || pointTermsInArrays.add(term)) {
      // Lucene drops a repeated term by itself, but it would store a repeated point.
      terms.add(term);
      terms.add(key.term(Mark.ofPoint(ordered)));
      fields.add(new BinaryPoint(pointField(ordered), key.point(ordered), POINT_TYPE));
    }
  }

  private void requireOwnHash(Key key) {
    ByteBuffer digest = ByteBuffer.wrap(key.digest());
    long inPoints = digest.getLong() >>> (Long.SIZE - Byte.SIZE * Key.POINT_PREFIX_BYTES);
    long further = digest.getLong();
    if (pointKeys.computeIfAbsent(inPoints, _ -> further) != further) {
      throw refusal(key, "it has the same hash as another key of this record; rename it");
    }
  }

  private static InvalidInputException refusal(Key key, String cause) {
    return new InvalidInputException("metadata key " + Excerpt.of(key.path()) + ": " + cause);
  }
}
