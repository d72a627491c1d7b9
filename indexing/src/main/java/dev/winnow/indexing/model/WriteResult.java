package dev.winnow.indexing.model;

import java.util.List;

/**
 * What a list of writes did. Everything counted here is on disk.
 *
 * @param deleted records that existed; deleting a missing id counts nowhere
 * @param failures every refused write, in order
 */
public record WriteResult(int upserted, int updated, int deleted, List<Failure> failures) {
  public WriteResult {
    failures = List.copyOf(failures);
  }

  /**
   * A write that was refused and changed nothing.
   *
   * @param index its position in the list, from 0
   */
  public record Failure(int index, String id, String detail) {}
}
