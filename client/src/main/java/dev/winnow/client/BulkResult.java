package dev.winnow.client;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a bulk request did. Everything counted here is on disk.
 *
 * @param failed lines that were refused. The others were kept.
 * @param linesApplied how many lines from the start of the body were dealt with; a retry sends the
 *     rest
 * @param errors the first hundred refused lines
 */
public record BulkResult(
    long upserted,
    long updated,
    long deleted,
    long failed,
    long linesApplied,
    List<LineError> errors,
    Map<String, Object> fields) {
  /** Why a line, counted from 1, was refused. The id is empty if the line had no readable one. */
  public record LineError(long line, Optional<String> id, String detail) {}
}
