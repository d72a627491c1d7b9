package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.QuerySamples.median;

import dev.winnow.loadgen.Table;
import dev.winnow.loadgen.bench.Clients.Contender;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.OpenIndex.Variant;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The worst moment for a policy that has backed off: the first query to find its pages cold after a
 * long hot stretch. "adaptive" and "always" each go through the whole sequence in every trial, so
 * the disk has been idle equally long for both.
 *
 * @param ratio the median under "adaptive" over that under "always"
 * @param pagesRead the least that any timed query read
 */
record FirstCold(
    int hotQueries, double ratio, List<Double> adaptiveMs, List<Double> alwaysMs, long pagesRead) {
  /** The hot stretch repeats this many queries, so that only their pages need be read in. */
  private static final int HOT_SET = 16;

  static FirstCold measure(OpenIndex index, Workload workload, Setting setting) throws IOException {
    BenchOptions options = workload.options();
    List<Double> adaptive = new ArrayList<>();
    List<Double> always = new ArrayList<>();
    long pagesRead = Long.MAX_VALUE;
    try (Residency residency = new Residency(index.originals());
        Clients client = new Clients(1, workload)) {
      residency.enter(100);
      for (int trial = 0; trial < options.rounds; trial++) {
        for (boolean backsOff : List.of(trial % 2 == 0, trial % 2 == 1)) {
          String engine = backsOff ? WinnowIndex.NAME : "winnow-always";
          Variant variant = index.variants(engine).getFirst();
          Contender contender = new Contender(engine, variant, setting, residency);
          int query = HOT_SET + trial;
          // An untimed cold run compiles the cold path and fills the disk's own cache.
          client.run(contender, query, query + 1, new QuerySamples());
          for (long i = 0; i < (long) HOT_SET + options.hotQueries; i++) {
            variant.searcher().search(workload.query((int) (i % HOT_SET)), options.k, setting);
          }
          residency.enter(100);
          QuerySamples timed = new QuerySamples();
          client.run(contender, query, query + 1, timed);
          (backsOff ? adaptive : always).add(timed.percentileMs(50));
          pagesRead = Math.min(pagesRead, (long) timed.pagesPerQuery());
        }
      }
    }
    double ratio = median(adaptive) / median(always);
    return new FirstCold(options.hotQueries, ratio, adaptive, always, pagesRead);
  }

  String table() {
    return new Table<>(List.of(this))
        .column("adaptive", _ -> BenchReport.spread(median(adaptiveMs), adaptiveMs))
        .column("always", _ -> BenchReport.spread(median(alwaysMs), alwaysMs))
        .column("ratio", FirstCold::ratio)
        .markdown("The first cold query after " + hotQueries + " hot ones, in ms");
  }
}
