package dev.winnow.indexing.merge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.HeapBudget;
import dev.winnow.rerank.format.ResidentMemory;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds the host size that docs/storage.md advises to the default budgets. */
class HostSizeTest {
  private static final String FORMULA =
      "host = max(2 × RAM + 880 + max(D, 384) / 3, 11 × (116 + id))";
  private static final Pattern ROW =
      Pattern.compile("(?m)^\\| ([\\d,]+) \\| (\\d) \\| (\\d+) B \\| ([\\d.]+) GB \\|");
  private static final long TEN_MILLION = 10_000_000;

  @Test
  void theAdvisedHostIsEnoughAndAFifthLessIsNot() {
    for (int dimensions = 1; dimensions <= 4096; dimensions++) {
      for (int bits : new int[] {1, 2, 4}) {
        for (int id : new int[] {4, 12, 36, 512}) {
          for (long records : new long[] {1_000_000, 100_000_000}) {
            long ram = ram(dimensions, bits, id);
            long host = records * host(ram, dimensions, id);
            String what = dimensions + " dimensions, " + bits + " bits, ids of " + id;
            assertThat(canCompact(host, records, ram, dimensions, id)).as(what).isTrue();
            assertThat(canCompact(host / 5 * 4, records, ram, dimensions, id)).as(what).isFalse();
          }
        }
      }
    }
  }

  @Test
  void theManualHasThisFormulaAndItsResultsAtTheDefaultBits() throws IOException {
    String manual = Files.readString(Path.of("../docs/storage.md"));
    assertThat(manual).contains(FORMULA);
    List<MatchResult> rows = ROW.matcher(manual).results().toList();
    assertThat(rows).isNotEmpty();
    for (MatchResult row : rows) {
      int dimensions = Integer.parseInt(row.group(1).replace(",", ""));
      int bits = Winnow1VectorsFormat.defaultBits(dimensions);
      long ram = ram(dimensions, bits, 12);
      assertThat(Integer.parseInt(row.group(2))).isEqualTo(bits);
      assertThat(Long.parseLong(row.group(3))).isEqualTo(ram);
      assertThat(Double.parseDouble(row.group(4)))
          .isEqualTo(Math.ceil(TEN_MILLION * host(ram, dimensions, 12) / 1e9));
    }
  }

  /** The manual's RAM for each record, which {@code SizingTest} holds to real collections. */
  private static long ram(int dimensions, int bits, int id) {
    int code = 8 * bits * Math.ceilDiv(dimensions, 64) + 12;
    int padded = (-code & 63) <= 12 ? code + (-code & 63) : code;
    if (bits < 4 && code >= 100) {
      padded = code == 108 && bits == 2 ? 112 : code; // split codes are not padded
    }
    return (dimensions <= 32 ? 4 * dimensions : padded + dimensions / 128) + 60L + 12 + id;
  }

  private static long host(long ram, int dimensions, int id) {
    return Math.max(
        2 * ram + 880 + (dimensions <= 32 ? 11 * dimensions : Math.max(dimensions, 384) / 3),
        11L * (116 + id));
  }

  /** Whether ids, codes and graphs fit their budgets, beside a merge of every record. */
  private static boolean canCompact(long host, long records, long ram, int dimensions, int id) {
    var heap = new HeapBudget(host / 4); // The JVM's default.
    long ids = records * (16 + id);
    long resident = records * ram - ids;
    var left =
        new MergeBudget.Supply(
            Long.MAX_VALUE,
            ResidentMemory.defaultBudget(host, heap.heapBytes()) - resident,
            heap.mergeBytes(ids));
    return ids <= heap.idBytes() && left.covers(WinnowMergePolicy.need(records, 0, dimensions));
  }
}
