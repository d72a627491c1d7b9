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
    return WireJson.list(body.path("errors"), LineError::new);
  }

  /** Why one line was refused. */
  public static final class LineError extends Reply {
    private LineError(JsonNode body) {
      super(body);
    }

    /** Counted from 1. */
    public long line() {
      return body.path("line").asLong(0);
    }

    /** Empty if the line had no readable id. */
    public Optional<String> id() {
      return Optional.ofNullable(body.path("id").stringValue(null));
    }

    public String detail() {
      return body.path("detail").asString("");
    }
  }
}
