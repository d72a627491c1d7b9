package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Effort;
import java.time.Instant;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RecallCurveTest {
  /** A curve whose bounds lie this far below its means. */
  private static RecallCurve curve(int k, double error, Double... means) {
    return new RecallCurve(k, List.of(means), Stream.of(means).map(mean -> mean - error).toList());
  }

  private static final RecallCurve EASY =
      curve(10, 0.001, 0.99, 0.999, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0);
  private static final RecallCurve HARD =
      curve(100, 0.01, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.97, 0.99, 0.995, 0.999);
  private static final RecallCurve HOPELESS =
      curve(10, 0.01, 0.5, 0.6, 0.7, 0.8, 0.85, 0.89, 0.9, 0.9, 0.9, 0.9);

  private static Calibration of(RecallCurve few, RecallCurve many) {
    return new Calibration(few, many, null, 300, true, Instant.EPOCH, new DataMark(0, 0));
  }

  @Test
  void easyDataLowersTheEffortOnlyALittleAndNotUnderAFilter() {
    assertThat(EASY.ninesFor(0.99)).isCloseTo(1.7, within(1e-9));
    assertThat(of(EASY, HARD).effortFor(0.99, 10, true)).isEqualTo(Effort.forRecall(0.99));
  }

  @Test
  void hardDataRaisesTheEffortPastTheTarget() {
    assertThat(HARD.ninesFor(0.98)).isCloseTo(2.7, within(1e-9));
    assertThat(HARD.recallFor(0.98)).isEqualTo(0.985);
  }

  @Test
  void aTargetOutOfReachGetsNoMoreEffortThanHelpsAndShowsTheShortfall() {
    assertThat(HOPELESS.ninesFor(0.98)).isBetween(2.2, 2.4);
    assertThat(of(HOPELESS, HARD).measuredFor(0.98).recall()).isEqualTo(0.898);
  }

  @Test
  void theLongListIsShownOnlyWhenItFallsShort() {
    assertThat(of(EASY, HARD).measuredFor(0.98).k()).isEqualTo(10);
    RecallCurve poor = new RecallCurve(100, HOPELESS.means(), HOPELESS.bounds());
    assertThat(of(EASY, poor).measuredFor(0.98).k()).isEqualTo(100);
  }

  @Test
  void listsOfOtherLengthsLieBetweenTheTwoCurvesOrTakeTheNearer() {
    Calibration calibration = of(EASY, HARD);
    IntToDoubleFunction margin = hits -> calibration.effortFor(0.98, hits, false).margin();
    assertThat(margin.applyAsDouble(1)).isEqualTo(margin.applyAsDouble(10));
    assertThat(margin.applyAsDouble(30))
        .isStrictlyBetween(margin.applyAsDouble(10), margin.applyAsDouble(100));
    assertThat(margin.applyAsDouble(5000)).isEqualTo(margin.applyAsDouble(100));
  }
}
