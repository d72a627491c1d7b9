package dev.winnow.server;

import dev.winnow.indexing.model.WriteResult;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonGenerator;

/** What a bulk request has made durable so far, and what it has refused. Not thread-safe. */
final class BulkTally implements JsonObject {
  private static final int MAX_ERRORS = 100;

  private final List<BulkRecords.Refused> errors = new ArrayList<>();
  private long upserted;
  private long updated;
  private long deleted;
  private long failed;
  private long linesApplied;

  void add(WriteResult result) {
    upserted += result.upserted();
    updated += result.updated();
    deleted += result.deleted();
  }

  /** Refusals must come in line order. */
  void refuse(BulkRecords.Refused refusal) {
    if (failed++ < MAX_ERRORS) {
      errors.add(refusal);
    }
  }

  void appliedThrough(long line) {
    linesApplied = line;
  }

  /** What was kept of a request that ended early. */
  Exchange.Applied applied() {
    String kept =
        linesApplied == 0
            ? "no line was applied"
            : "lines 1 to %d were applied, so resume at line %d"
                .formatted(linesApplied, linesApplied + 1);
    return new Exchange.Applied(this, kept);
  }

  /** Throws the 422 that any refusal calls for. */
  void requireNoRefusals() {
    if (failed > 0) {
      BulkRecords.Refused first = errors.getFirst();
      throw new Problem(
          Problem.Kind.LINES_REFUSED,
          "%d %s refused and the rest applied; line %d: %s"
              .formatted(
                  failed,
                  failed == 1 ? "record was" : "records were",
                  first.line(),
                  first.detail()));
    }
  }

  @Override
  public void writeFields(JsonGenerator json) {
    json.writeNumberProperty("upserted", upserted);
    json.writeNumberProperty("updated", updated);
    json.writeNumberProperty("deleted", deleted);
    json.writeNumberProperty("failed", failed);
    json.writeNumberProperty("lines_applied", linesApplied);
    json.writePOJOProperty("errors", errors);
  }
}
