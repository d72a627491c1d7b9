package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.lucene.tests.util.RamUsageTester;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** No filter and no record takes more than its size suggests. */
class FilterCostTest {
  private static String strings(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "'u" + i + "'")
        .collect(Collectors.joining(",", "[", "]"));
  }

  @Test
  void aFilterKnowsItsHeapAndALongListTakesLessThanTwiceItsText() {
    for (String json :
        List.of(
            "{'user': {'$in': " + strings(65_536) + "}}",
            "{'$id': {'$nin': " + strings(65_536) + "}}",
            "{'a': {'$elemMatch': {'b': {'$in': " + strings(10_000) + "}}}}")) {
      RecordFilter filter = JsonText.filter(json);
      assertThat(RecordFilter.heapBytes(filter))
          .isBetween(RamUsageTester.ramUsed(filter), 2L * json.length());
    }
    RecordFilter ranges = JsonText.filter(FilterParserTest.clauses(1_024));
    long measured = RamUsageTester.ramUsed(ranges);
    assertThat(RecordFilter.heapBytes(ranges)).isBetween(measured, 2 * measured);
  }

  @Test
  void aLongKeyAboveManyOthersIsNotCopiedForEach() {
    ObjectNode metadata = JsonNodeFactory.instance.objectNode();
    ObjectNode below = metadata.putObject("k".repeat(1_000));
    int keys = 5_000;
    for (int i = 0; i < keys; i++) {
      below.put(Integer.toHexString(i), 1);
    }
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = thread.getCurrentThreadAllocatedBytes();
    MetadataFields.check(metadata);
    long allocated = thread.getCurrentThreadAllocatedBytes() - before;
    assertThat(allocated / keys).as("bytes for each key, garbage included").isLessThan(1_000);
    assertThat(MetadataFields.of(metadata)).as("one for all terms, one a point").hasSize(1 + keys);
  }

  @Test
  void aLongListSkipsWhatTheSegmentLacksAndCanBeCutOff() throws IOException {
    RecordFilter filter = JsonText.filter(FilterParserTest.in(65_536));
    AtomicInteger checks = new AtomicInteger();
    try (var index = new MetadataIndex("{'n': 5}", "{'n': 60000}")) {
      new SegmentMatcher(index.leaf().reader(), index, checks::incrementAndGet).matches(filter);
      assertThat(checks.getAndSet(0)).as("one for the clause, one for each 1,024 seeks").isOne();
    }
    String numbers = IntStream.range(0, 3_000).boxed().toList().toString();
    try (var index = new MetadataIndex("{'n': " + numbers + "}")) {
      Runnable timesOutInside =
          () -> {
            if (checks.incrementAndGet() > 1) {
              throw new CancellationException();
            }
          };
      SegmentMatcher matcher = new SegmentMatcher(index.leaf().reader(), index, timesOutInside);
      assertThatThrownBy(() -> matcher.matches(filter)).isInstanceOf(CancellationException.class);
    }
  }
}
