package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.Key.Mark;
import dev.winnow.indexing.input.InvalidInputException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.document.BinaryPoint;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.IndexableField;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Indexes any metadata in three Lucene fields, so that new keys and mixed types need no schema.
 *
 * <p>Every value becomes a term behind its {@link Key}, for equality. Numbers, and strings that are
 * instants, also become points, for ranges. A point holds only a short hash of its key. Ranges are
 * exact all the same: a match must also carry the full key's {@link Mark} term, and a record in
 * which two keys share a hash is refused.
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
  private static final String NUMBERS = "metadata.numbers";
  private static final String INSTANTS = "metadata.instants";

  private final List<IndexableField> fields = new ArrayList<>();
  private final Set<BytesRef> terms = new HashSet<>();
  private final Map<Long, String> pathsByHash = new HashMap<>();

  private MetadataFields() {}

  /**
   * The fields for a record's metadata. Lucene accepts whatever this returns, so calling it is also
   * the check that metadata must pass before it is logged.
   *
   * @throws InvalidInputException naming the key and the cause
   */
  public static List<IndexableField> of(JsonNode metadata) {
    if (!metadata.isObject()) {
      throw new InvalidInputException("metadata must be an object, not " + Excerpt.of(metadata));
    }
    MetadataFields builder = new MetadataFields();
    builder.addProperties("", metadata, 1, false);
    return builder.fields;
  }

  /**
   * Refuses a dotted path that no record can have.
   *
   * @param field the request field that holds the path, for the message
   */
  public static void checkKey(String field, String path) {
    try {
      Key.checkPath(path);
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(field + " " + Excerpt.of(path) + ": " + e.getMessage(), e);
    }
  }

  /**
   * The value at a dotted path, if the metadata matches {@link RecordFilter.SingleValued} there.
   */
  public static @Nullable Value singleValue(JsonNode metadata, String path) {
    JsonNode node = metadata;
    for (String name : path.split("\\.", -1)) {
      node = node.path(name);
    }
    return node.isString() || node.isNumber() || node.isBoolean() ? Value.of(node) : null;
  }

  static String pointField(Value value) {
    return value.isInstant() ? INSTANTS : NUMBERS;
  }

  private void addProperties(String prefix, JsonNode object, int depth, boolean inArray) {
    for (Map.Entry<String, JsonNode> property : object.properties()) {
      String path = prefix + property.getKey();
      checkKey("metadata key", path);
      if (property.getKey().indexOf('.') >= 0) {
        throw refusal(path, "keys may not contain \".\"; nest an object, or use \"_\"");
      }
      add(path, new Key(path), property.getValue(), depth, inArray);
    }
  }

  private void add(String path, Key key, JsonNode node, int depth, boolean inArray) {
    if (node.isNull()) {
      return;
    }
    addTerm(key.term(Mark.EXISTS));
    if (inArray || node.isContainer()) {
      addTerm(key.term(Mark.COMPOUND));
    }
    if (!node.isContainer()) {
      addScalar(path, key, node);
    } else if (depth == MAX_DEPTH) {
      throw refusal(path, "nested more than " + MAX_DEPTH + " deep; flatten it");
    } else if (node.isObject()) {
      addProperties(path + ".", node, depth + 1, inArray);
    } else {
      for (JsonNode element : node) {
        add(path, key, element, depth + 1, true);
      }
    }
  }

  private void addScalar(String path, Key key, JsonNode node) {
    if (node.isBigDecimal() && node.decimalValue().precision() > MAX_DECIMAL_DIGITS) {
      throw refusal(
          path,
          "the number has more than " + MAX_DECIMAL_DIGITS + " digits; round it, or send a string");
    }
    Value value;
    try {
      value = Value.of(node);
    } catch (IllegalArgumentException e) {
      throw refusal(path, String.valueOf(e.getMessage()));
    }
    if (!addTerm(key.term(value))) {
      return;
    }
    if (value.isOrdered()) {
      addPoint(path, key, value);
    } else if (node.isString()) {
      Instant instant = Instants.parse(node.stringValue());
      if (instant != null) {
        addPoint(path, key, Value.ofInstant(instant));
      }
    }
  }

  private void addPoint(String path, Key key, Value value) {
    if (addTerm(key.term(Mark.ofPoint(value)))) {
      String other = pathsByHash.put(ByteBuffer.wrap(key.lowestPoint()).getLong(), path);
      if (other != null && !other.equals(path)) {
        throw refusal(path, "it has the same hash as " + Excerpt.of(other) + "; rename either");
      }
    }
    fields.add(new BinaryPoint(pointField(value), key.point(value)));
  }

  private boolean addTerm(BytesRef term) {
    return terms.add(term) && fields.add(new StringField(TERMS, term, Field.Store.NO));
  }

  private static IllegalArgumentException refusal(String path, String cause) {
    return new InvalidInputException("metadata key " + Excerpt.of(path) + ": " + cause);
  }
}
