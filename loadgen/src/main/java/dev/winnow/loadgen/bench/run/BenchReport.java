package dev.winnow.loadgen.bench.run;

import dev.winnow.loadgen.bench.data.IndexShelf;
import dev.winnow.loadgen.bench.measure.DeviceFloor;
import dev.winnow.loadgen.bench.measure.FirstCold;
import dev.winnow.loadgen.bench.measure.MemoryUse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a run measured. Its JSON has these components' names in snake_case, and omits
 * what was not asked for.
 *
 * @param builds what each index cost when it was built, perhaps in an earlier run
 */
record BenchReport(
    Setup setup,
    List<Row> rows,
    List<Settings> settings,
    List<IndexShelf.Build> builds,
    @Nullable List<Indexing> indexing,
    DeviceFloor.@Nullable Result floor,
    FirstCold.@Nullable Result firstCold,
    MemoryUse.@Nullable Result memory) {

  record Setup(
      int vectors,
      int dimensions,
      int sourceDimensions,
      int queries,
      String metric,
      int bits,
      int segments,
      int k,
      double targetRecall,
      int cores,
      String java,
      String lucene,
      String platform) {}

  /**
   * One engine in one regime.
   *
   * @param variant how it ran: inline or on the executor
   * @param verifiedColdPercent the mean share of pages that the kernel reported cold
   * @param p50Ratio this engine's p50 over that of {@code winnow} in the same regime
   * @param floorMs {@code pagesPerQuery} times the device's best time for a page
   */
  record Row(
      String engine,
      String variant,
      int k,
      int coldPercent,
      double verifiedColdPercent,
      int clients,
      int candidates,
      int ef,
      int samples,
      double recall,
      double p50Ms,
      double p99Ms,
      List<Double> roundP50Ms,
      List<Double> roundP99Ms,
      double cpuMs,
      double pagesPerQuery,
      double wastedPagesPerQuery,
      @Nullable Double p50Ratio,
      @Nullable Double p99Ratio,
      @Nullable Double floorMs) {

    /** Rows with the same regime were measured together. */
    String regime() {
      String cold =
          switch (coldPercent) {
            case 0 -> "hot";
            case 100 -> "all cold";
            default -> coldPercent + "% cold";
          };
      return clients == 1 ? cold : cold + ", " + clients + " clients";
    }
  }

  /** One point of an index's {@code Frontier}. */
  record Settings(String index, int candidates, int ef, double recall, boolean reachesTarget) {}

  /** A build made in this run, and its recall at a setting common to all. */
  record Indexing(IndexShelf.Build build, int candidates, int ef, double recall) {}
}
