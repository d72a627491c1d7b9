package dev.winnow.client;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** What a bulk request did. Everything counted here is on disk. */
public final class BulkResult extends Reply {
  BulkResult(JsonNode body) {
    super(body);
  }

  public long upserted() {
    return body.path("upserted").asLong(0);
  }

  public long updated() {
    return body.path("updated").asLong(0);
  }

  public long deleted() {
    return body.path("deleted").asLong(0);
  }

  /** Lines that were refused. The others were kept. */
  public long failed() {
    return body.path("failed").asLong(0);
  }

  /** How many lines from the start of the body were dealt with; a retry sends the rest. */
  public long linesApplied() {
    return body.path("lines_applied").asLong(0);
  }

  /** The first hundred refused lines. */
  public List<LineError> errors() {
    return WireJson.list(body.path("errors"), WireJson.as(LineError.class));
  }

  /** Why a line, counted from 1, was refused. The id is empty if the line had no readable one. */
  public record LineError(long line, Optional<String> id, String detail) {}
}
