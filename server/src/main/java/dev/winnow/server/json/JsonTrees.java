package dev.winnow.server.json;

import java.math.BigDecimal;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.DoubleNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Builds the free-form values of one input, and tells it the heap that they take as they grow. */
final class JsonTrees {
  /** A value, with its string and its place in its parent, where references take eight bytes. */
  private static final int NODE_BYTES = 96;

  /** A key's string and map entry, and its entry in the parser's check for repeats. */
  private static final int KEY_BYTES = 160;

  private final JsonInput in;
  private final JsonParser parser;
  private final int maxNodes;
  private int nodes;

  JsonTrees(JsonInput in, JsonParser parser, int maxNodes) {
    this.in = in;
    this.parser = parser;
    this.maxNodes = maxNodes;
  }

  /** Reads the value that the parser stands on. */
  JsonNode read() {
    if (++nodes > maxNodes) {
      throw Problem.invalid(
          "the request's filters hold more than " + maxNodes + " values in all; split it");
    }
    in.retain(NODE_BYTES);
    JsonNodeFactory make = JsonNodeFactory.instance;
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        ObjectNode object = make.objectNode();
        for (String key; (key = parser.nextName()) != null; ) {
          parser.nextToken();
          in.retain(KEY_BYTES);
          object.set(in.retained(key), read());
        }
        yield object;
      }
      case START_ARRAY -> {
        ArrayNode array = make.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          array.add(read());
        }
        yield array;
      }
      case VALUE_STRING -> make.stringNode(in.retained(parser.getString()));
      case VALUE_NUMBER_INT ->
          switch (parser.getNumberType()) {
            case INT -> make.numberNode(parser.getIntValue());
            case LONG -> make.numberNode(parser.getLongValue());
            default -> {
              in.retain(parser.getStringLength());
              yield make.numberNode(parser.getBigIntegerValue());
            }
          };
      case VALUE_NUMBER_FLOAT -> decimal();
      case VALUE_TRUE, VALUE_FALSE -> make.booleanNode(parser.getBooleanValue());
      default -> make.nullNode();
    };
  }

  /** Keeps every digit, of any number that a double can come near. */
  private JsonNode decimal() {
    String digits = in.retained(parser.getString());
    double nearest = parser.getDoubleValue();
    if (!Double.isFinite(nearest)) {
      throw Problem.invalid(
          "%s holds %s at %s; use a finite number, or null"
              .formatted(in.field(), in.value(), parser.streamReadContext().pathAsPointer()));
    }
    // A BigDecimal has no negative zero, and no room for the exponent of 1e-9999999999.
    return nearest == 0 ? DoubleNode.valueOf(nearest) : DecimalNode.valueOf(new BigDecimal(digits));
  }
}
