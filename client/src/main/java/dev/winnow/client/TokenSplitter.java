package dev.winnow.client;

import java.util.Arrays;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Cuts the token vectors of one reply into rows. They come as one string, which does not say how
 * long a row is, so the collection is asked when the first is met.
 */
final class TokenSplitter {
  private final CollectionClient collection;
  private int dimensions;

  TokenSplitter(CollectionClient collection) {
    this.collection = collection;
  }

  /** Changes a record, or the records of a reply, in place. Returns its argument. */
  JsonNode split(JsonNode node) {
    node.path("results").forEach(this::split);
    node.path("records").forEach(this::split);
    node.path("hits").forEach(this::split);
    if (node.path("token_vectors").isString()) {
      float[] values = WireJson.vector(node.path("token_vectors").asString());
      dimensions = dimensions > 0 ? dimensions : collection.info().tokenDimensions();
      if (dimensions == 0 || values.length % dimensions != 0) {
        throw new IllegalStateException(
            "collection '" + collection.name() + "' was replaced while it was read; try again");
      }
      ArrayNode rows = node.asObject().putArray("token_vectors");
      for (int at = 0; at < values.length; at += dimensions) {
        rows.add(WireJson.base64(Arrays.copyOfRange(values, at, at + dimensions)));
      }
    }
    return node;
  }
}
