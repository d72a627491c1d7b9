package dev.winnow.client;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Something sent to a server as a JSON object. Requests are immutable, so threads may share them: a
 * method that sets a field returns a copy. Fields left unset take the server's defaults.
 */
public abstract class Request {
  final ObjectNode body;

  Request(ObjectNode body) {
    this.body = body;
  }

  /** A copy of the body with one field set. Nodes are shared, as none changes once built. */
  final ObjectNode with(String field, @Nullable Object value) {
    return WireJson.object().setAll(body).set(field, WireJson.tree(value));
  }

  /** The UTF-8 JSON that goes on the wire, on one line. */
  public final byte[] toJson() {
    return WireJson.bytes(body);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof Request that && getClass() == that.getClass() && body.equals(that.body);
  }

  @Override
  public final int hashCode() {
    return body.hashCode();
  }

  @Override
  public final String toString() {
    return body.toString();
  }
}
