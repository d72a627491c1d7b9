package dev.winnow.rerank.internal.simd;

import static dev.winnow.rerank.internal.simd.Tiles.COLUMNS;
import static dev.winnow.rerank.internal.simd.Tiles.ROWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Vectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TilesTest {
  @ParameterizedTest
  @CsvSource({"0, 0", "0, 1", "3, 37"})
  void bothLoopsGiveTheProduct(int skipped, int depth) {
    float[] left = Vectors.gaussian(1, depth * ROWS, 1)[0];
    float[] right = Vectors.gaussian(1, (skipped + depth) * COLUMNS, 2)[0];
    float[] product = new float[ROWS * COLUMNS];
    for (int at = 0; at < product.length; at++) {
      for (int i = 0; i < depth; i++) {
        product[at] +=
            left[i * ROWS + at / COLUMNS] * right[(skipped + i) * COLUMNS + at % COLUMNS];
      }
    }
    float[][] tiles = Vectors.gaussian(2, product.length, 3);

    Tiles.multiply(left, right, skipped, depth, tiles[0]);
    Tiles.plainMultiply(left, right, skipped, depth, tiles[1]);

    assertThat(tiles[0]).containsExactly(product, within(1e-4f));
    assertThat(tiles[1]).containsExactly(product, within(1e-4f));
  }
}
