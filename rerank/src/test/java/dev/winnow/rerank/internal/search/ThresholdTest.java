package dev.winnow.rerank.internal.search;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThresholdTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 16, 17, 110})
  void itIsTheNthBestOfScoresOfBothSignsWithTies(int width) {
    Random random = new Random(width);
    Threshold threshold = new Threshold(width);
    List<Float> offered = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      float score = (random.nextInt(200) - 150) / 8f;
      threshold.offer(score);
      threshold.offer(Float.NaN);
      offered.add(score);
      offered.sort(Comparator.reverseOrder());

      assertThat(threshold.value())
          .isEqualTo(i + 1 < width ? Float.NEGATIVE_INFINITY : offered.get(width - 1));
      int n = 1 + random.nextInt(Math.min(width, i + 1));
      assertThat(threshold.nthBest(n)).isEqualTo(offered.get(n - 1));
    }
  }
}
