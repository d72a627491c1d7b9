package dev.winnow.indexing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.HeapBudget;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeapBudgetTest {
  @ParameterizedTest
  @ValueSource(longs = {64, 256, 2048, 8192, 65_536})
  void allBudgetsUsedUpAtOnceLeaveAboutATenthOfTheHeap(long mebibytes) {
    var heap = new HeapBudget(mebibytes << 20);
    long largestRequest = 3 * heap.requestBytes();
    for (long ids : new long[] {0, heap.idBytes() / 2, heap.idBytes()}) {
      long used =
          heap.requestBytes()
              + largestRequest
              + heap.bulkBytes()
              + heap.indexingBytes()
              + heap.filterCacheBytes()
              + ids
              + heap.mergeBytes(ids);
      assertThat((double) used / heap.heapBytes()).isLessThan(0.91);
    }
  }
}
