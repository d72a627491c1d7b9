package dev.winnow.client;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a check of a collection's files found, and what a repair did about it.
 *
 * @param files how many files were verified
 * @param damaged the files that were damaged, before any repair. Empty if all is well.
 * @param repaired whether there was damage and a repair has removed all of it
 * @param lost the records that a repair could not keep
 * @param lostUnknown whether part of the log is gone, so that recent writes beyond {@code lost} may
 *     be too
 * @param lostIds the first 1,000 lost records whose ids are known
 * @param setAside where a repair put the damaged files, within the collection's directory on the
 *     server
 */
public record CheckResult(
    int files,
    List<DamagedFile> damaged,
    boolean repaired,
    long lost,
    boolean lostUnknown,
    List<String> lostIds,
    Optional<String> setAside,
    Map<String, Object> fields) {
  /** A file, by its path within the collection's directory, and what is wrong with it. */
  public record DamagedFile(String file, String detail) {}
}
