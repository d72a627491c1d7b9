package dev.winnow.loadgen.bench.measure;

import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.engine.WinnowIndex;
import dev.winnow.loadgen.bench.engine.WinnowKind;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadIo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Times the worst moment for a policy that has backed off: the first query to find its pages cold
 * after a long hot stretch. {@code adaptive} and {@code always} each go through the whole sequence
 * in every trial, so the disk has been idle equally long for both.
 */
public final class FirstCold {
  /** The hot stretch repeats this many queries, so that only their pages need be read in. */
  private static final int HOT_SET = 16;

  /** The medians' ratio, and each trial's times. {@code pagesRead} is the least that any read. */
  public record Result(
      int hotQueries,
      double ratio,
      List<Double> adaptiveMs,
      List<Double> alwaysMs,
      long pagesRead) {}

  private final WinnowIndex index;
  private final Workload workload;
  private final Setting setting;
  private final int hotQueries;
  private long leastPagesRead = Long.MAX_VALUE;

  public FirstCold(WinnowIndex index, Workload workload, Setting setting, int hotQueries) {
    this.index = index;
    this.workload = workload;
    this.setting = setting;
    this.hotQueries = hotQueries;
  }

  public Result measure(int trials) throws IOException {
    List<Double> adaptive = new ArrayList<>();
    List<Double> always = new ArrayList<>();
    try (Residency residency = new Residency(index.originals())) {
      residency.enter(100);
      for (int trial = 0; trial < trials; trial++) {
        float[] query = workload.query((HOT_SET + trial) % workload.queryCount());
        for (int turn = 0; turn < 2; turn++) {
          if ((trial + turn) % 2 == 0) {
            adaptive.add(trial(WinnowKind.NAME, query, residency));
          } else {
            always.add(trial("winnow-always", query, residency));
          }
        }
      }
    }
    double ratio = QuerySamples.median(adaptive) / QuerySamples.median(always);
    return new Result(hotQueries, ratio, adaptive, always, leastPagesRead);
  }

  private double trial(String engine, float[] query, Residency residency) throws IOException {
    WinnowIndex.Stages stages = index.stages(engine);
    // One untimed cold query first, so that compiling the cold path and filling the disk's own
    // cache are not timed.
    stages.search(query, workload.k(), setting);
    List<Shortlist> hot = new ArrayList<>();
    for (int q = 0; q < HOT_SET; q++) {
      float[] vector = workload.query(q % workload.queryCount());
      hot.add(stages.shortlist(vector, setting, new QueryContext()));
    }
    // A policy sees only the rescoring stage, so the stretch skips the dearer candidate search.
    for (long i = 0; i < (long) HOT_SET + hotQueries; i++) {
      stages.rescore(hot.get((int) (i % HOT_SET)), new QueryContext());
    }
    residency.restore();
    residency.verify();
    long read = ThreadIo.ofProcess().bytesRead();
    long start = System.nanoTime();
    stages.search(query, workload.k(), setting);
    long nanos = System.nanoTime() - start;
    read = ThreadIo.ofProcess().bytesRead() - read;
    leastPagesRead = Math.min(leastPagesRead, read / PageCache.pageSize());
    residency.restore();
    return nanos / 1e6;
  }
}
