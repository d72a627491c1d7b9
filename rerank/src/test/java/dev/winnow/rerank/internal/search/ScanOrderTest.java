package dev.winnow.rerank.internal.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.lucene.util.FixedBitSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScanOrderTest {
  private static final int CELLS = 48;

  private final Random random = new Random(1);
  private final int[] starts = new int[CELLS + 1];
  private final List<Integer> near = new ArrayList<>();
  private final List<Integer> far = new ArrayList<>();

  ScanOrderTest() {
    for (int cell = 0; cell < CELLS; cell++) {
      starts[cell + 1] = starts[cell] + 1 + random.nextInt(700);
    }
  }

  private void scan(FixedBitSet wanted, double share, float[] centerScores) {
    int[] block = new int[Workspace.BATCH + WalkLoops.SLACK];
    ScanOrder.Scanner scanner =
        (count, isFar) -> {
          assertThat(count).isBetween(1, Workspace.BATCH);
          assertThat(isFar || far.isEmpty()).isTrue();
          Arrays.stream(block, 0, count).forEach((isFar ? far : near)::add);
        };
    new ScanOrder(wanted, share, block, scanner).run(starts, centerScores);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.002, 0.1, 0.6, 1})
  void eachWantedSlotComesOnceAndThoseOfTheNearestCellsFirst(double share) {
    FixedBitSet wanted = new FixedBitSet(starts[CELLS]);
    // The last third is all wanted, so the share says nothing of how full a block there is.
    int[] slots =
        IntStream.range(0, wanted.length())
            .filter(slot -> random.nextDouble() < share || slot > wanted.length() * 2 / 3)
            .toArray();
    Arrays.stream(slots).forEach(wanted::set);
    float[] scores = new float[CELLS];
    scores[0] = 1;
    scores[20] = 3;
    scores[CELLS - 1] = 2;
    List<Integer> ofNearCells = new ArrayList<>();
    List<Integer> others = new ArrayList<>();
    for (int slot : slots) {
      int cell = Math.abs(Arrays.binarySearch(starts, slot) + 1) - 1;
      (scores[cell] > 0 ? ofNearCells : others).add(slot);
    }

    scan(share == 1 ? null : wanted, share, scores);

    assertThat(near).isEqualTo(ofNearCells);
    assertThat(far).isEqualTo(others);
  }

  @Test
  void withoutCentersAllSlotsComeInOrderAndNoneIsFar() {
    scan(null, 1, null);

    assertThat(near).isEqualTo(IntStream.range(0, starts[CELLS]).boxed().toList());
    assertThat(far).isEmpty();
  }
}
