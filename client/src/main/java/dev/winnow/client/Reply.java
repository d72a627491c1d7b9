package dev.winnow.client;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A reply with records in it, which are decoded only as far as the caller asks. It is immutable.
 * Fields that this client has no accessor for are kept, and {@link #fields()} has them.
 */
public abstract class Reply {
  final JsonNode body;

  Reply(JsonNode body) {
    this.body = body;
  }

  /** Every field under its name on the wire, as strings, numbers, booleans, lists and maps. */
  public final Map<String, Object> fields() {
    return WireJson.map(body);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof Reply that && getClass() == that.getClass() && body.equals(that.body);
  }

  @Override
  public final int hashCode() {
    return body.hashCode();
  }

  /** The reply as JSON. */
  @Override
  public final String toString() {
    return body.toString();
  }
}
