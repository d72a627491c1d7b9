package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.Clients.Contender;
import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;

/**
 * Times the engines of one regime against each other. A round's queries are cut into short turns,
 * which the engines take in rotating order, so that a slow moment of the machine falls on all.
 *
 * <pre>
 * step 0    A:turn 0   B:turn 2   C:turn 4
 * step 1    B:turn 3   C:turn 5   A:turn 1
 * step 2    C:turn 0   A:turn 2   B:turn 4  ...
 * </pre>
 *
 * Each engine gets every turn, but starts at another one: straight after a rival on the same index,
 * it would find that very query's data in the CPU's caches, and in the disk's.
 */
final class Rounds {
  private static final int TURN_QUERIES_PER_CLIENT = 20;

  /**
   * One engine's results in one regime.
   *
   * @param coldPercents the share of pages that the kernel said was cold, after each turn
   */
  record Cell(
      Contender contender,
      QuerySamples samples,
      List<Double> roundP50Ms,
      List<Double> roundP99Ms,
      DoubleSummaryStatistics coldPercents) {
    Cell(Contender contender) {
      this(
          contender,
          new QuerySamples(),
          new ArrayList<>(),
          new ArrayList<>(),
          new DoubleSummaryStatistics());
    }
  }

  private Rounds() {}

  static List<Cell> run(List<Contender> contenders, Clients clients, int samples, int rounds)
      throws IOException {
    List<Cell> cells = contenders.stream().map(Cell::new).toList();
    int turnSize = TURN_QUERIES_PER_CLIENT * clients.count();
    int rotation = 0;
    for (long round = 0; round < rounds; round++) {
      int from = (int) (samples * round / rounds);
      int to = (int) (samples * (round + 1) / rounds);
      int turns = Math.ceilDiv(to - from, turnSize);
      int stagger = Math.max(1, turns / cells.size());
      for (int step = 0; step < turns; step++, rotation++) {
        for (int place = 0; place < cells.size(); place++) {
          int engine = (rotation + place) % cells.size();
          Cell cell = cells.get(engine);
          int first = from + ((step + engine * stagger) % turns) * turnSize;
          clients.run(cell.contender, first, Math.min(to, first + turnSize), cell.samples);
          cell.coldPercents.accept(cell.contender.residency().verify());
        }
      }
      for (Cell cell : cells) {
        cell.roundP50Ms.add(cell.samples.percentileMs(50, from));
        cell.roundP99Ms.add(cell.samples.percentileMs(99, from));
      }
    }
    return cells;
  }
}
