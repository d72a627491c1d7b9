package dev.winnow.indexing.check;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a check found, and what a repair did about it.
 *
 * @param files how many files were verified
 * @param damaged what was wrong before any repair
 * @param repaired whether there was damage and all of it is gone
 * @param lost the records and logged writes that the repair could not keep
 * @param lostUnknown whether a part of the log is gone whose writes could not be counted
 * @param lostIds the first {@link #MAX_LOST_IDS} lost records whose ids are known
 * @param setAside where the repair put the damaged files, within the collection's directory
 */
public record CheckOutcome(
    int files,
    List<Finding> damaged,
    boolean repaired,
    long lost,
    boolean lostUnknown,
    List<String> lostIds,
    @Nullable String setAside) {

  public static final int MAX_LOST_IDS = 1000;

  /** This outcome, for a collection that still does not open. */
  public CheckOutcome unrepaired() {
    return new CheckOutcome(files, damaged, false, lost, lostUnknown, lostIds, setAside);
  }

  /** The outcome of a check that changed nothing. */
  public static CheckOutcome found(int files, List<Finding> damaged) {
    return new CheckOutcome(files, List.copyOf(damaged), false, 0, false, List.of(), null);
  }
}
