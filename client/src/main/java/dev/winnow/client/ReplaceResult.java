package dev.winnow.client;

import tools.jackson.databind.JsonNode;

/** What a replace did. It is on disk, and searches see it. */
public final class ReplaceResult extends Reply {
  ReplaceResult(JsonNode body) {
    super(body);
  }

  public long deleted() {
    return body.path("deleted").asLong(0);
  }

  public long upserted() {
    return body.path("upserted").asLong(0);
  }
}
