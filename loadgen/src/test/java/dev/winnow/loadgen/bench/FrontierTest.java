package dev.winnow.loadgen.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loadgen.bench.Frontier.Point;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FrontierTest {
  /** Misses come from too few candidates and from too narrow a search, as in a real index. */
  private static double model(Setting setting) {
    return 1 - 2.0 / setting.candidates() - 3.0 / setting.ef();
  }

  private static Frontier frontier(double target, int vectors) {
    return new Frontier((setting, _) -> model(setting), 1000, 100, target, vectors);
  }

  @Test
  void everyPointReachesTheRecallAndHasNothingToSpare() {
    List<Point> points = frontier(0.99, 100_000).find(null, null);

    assertThat(points).hasSize(4);
    assertThat(points.getFirst().setting().candidates()).isBetween(500, 511);
    assertThat(points.getLast().setting().candidates()).isLessThan(275);
    for (Point point : points) {
      Setting setting = point.setting();
      assertThat(point.recall()).isEqualTo(model(setting)).isGreaterThanOrEqualTo(0.99);
      assertThat(model(new Setting((int) (setting.candidates() * 0.94), setting.ef())))
          .isLessThan(0.99);
    }
  }

  @Test
  void aMisleadingSampleDoesNotChangeTheResult() {
    for (double bias : new double[] {-0.008, 0.008}) {
      Frontier misled =
          new Frontier(
              (setting, queries) -> model(setting) + (queries < 1000 ? bias : 0),
              1000,
              100,
              0.99,
              100_000);
      assertThat(misled.find(null, null)).isEqualTo(frontier(0.99, 100_000).find(null, null));
    }
  }

  @Test
  void noSettingIsMeasuredTwiceOnAllTheQueries() {
    List<Setting> full = new ArrayList<>();
    new Frontier(
            (setting, queries) -> {
              if (queries == 1000) {
                full.add(setting);
              }
              return model(setting);
            },
            1000,
            100,
            0.99,
            100_000)
        .find(null, null);

    assertThat(full).doesNotHaveDuplicates().hasSizeBetween(4, 30);
  }

  @Test
  void anUnreachableRecallGivesTheDeepestSettingTried() {
    assertThat(frontier(1, 100_000).find(null, null))
        .extracting(Point::setting)
        .containsExactly(new Setting(5000, 5000));
    assertThat(frontier(1, 150).find(null, null))
        .extracting(Point::setting)
        .containsExactly(new Setting(150, 150));
  }

  @Test
  void givenKnobsStayAsGiven() {
    Frontier frontier = frontier(0.99, 100_000);

    assertThat(frontier.find(1.1, null).getFirst().setting()).isEqualTo(new Setting(110, 110));
    assertThat(frontier.find(2.0, 300).getFirst().setting()).isEqualTo(new Setting(200, 300));
    assertThat(frontier.find(null, 200).getFirst().setting()).isEqualTo(new Setting(200, 200));
    Setting wide = frontier.find(null, 1000).getFirst().setting();
    assertThat(wide.ef()).isEqualTo(1000);
    assertThat(wide.candidates()).isBetween(286, 292);
  }
}
