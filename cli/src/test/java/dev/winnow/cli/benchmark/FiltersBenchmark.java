package dev.winnow.cli.benchmark;

import dev.winnow.cli.benchmark.FilterCase.Condition;
import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.filter.FilterCache;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.tune.TuneOutcome;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import dev.winnow.loader.rows.Row;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.hnsw.NeighborQueue;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Recall and latency of filtered searches, hot and in one process, against stock Lucene. */
@Command(
    name = "benchmark filters",
    description = "Filtered search against stock Lucene, and tuning against unseen queries.")
public final class FiltersBenchmark implements Callable<Integer> {
  private static final int K = 10;
  private static final int ROUNDS = 2;
  private static final int QUERIES_PER_TURN = 20;
  private static final int[] LUCENE_CANDIDATES = {
    10, 15, 20, 30, 40, 50, 65, 80, 100, 130, 160, 200, 260, 340, 450, 600
  };

  /** Lucene's setting may fall this far short of Winnow's recall and still count as equal. */
  private static final double RECALL_ALLOWANCE = 0.003;

  private enum Engine {
    WINNOW_CACHED,
    WINNOW_UNCACHED,
    LUCENE_CACHED,
    LUCENE_UNCACHED
  }

  /** One query under one condition. A hit is right if its cosine is at least the bar. */
  private record Task(int query, Condition condition, int hits, float bar) {}

  private interface Searcher {
    int[] rows(Task task) throws IOException;
  }

  private static final class Line {
    final FilterCase filter;
    final List<Task> tasks = new ArrayList<>();
    final Map<Engine, Timings> samples = new EnumMap<>(Engine.class);
    double winnowRecall;
    double luceneRecall;
    int luceneCandidates;

    Line(FilterCase filter) {
      this.filter = filter;
    }

    double p50(Engine engine) {
      return samples.get(engine).millisAt(0.5);
    }
  }

  @Mixin private final Arguments arguments = new Arguments();
  private Corpus corpus;
  private CollectionSearcher winnow;
  private StockLucene lucene;

  public static void main(String[] args) {
    System.exit(new CommandLine(new FiltersBenchmark()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    corpus = Corpus.read(arguments);
    try (Catalog catalog = Catalog.open(corpus.catalogDirectory(), CatalogOptions.defaults());
        StockLucene stock = new StockLucene(corpus)) {
      winnow = corpus.collection(catalog).searcher();
      lucene = stock;
      if (arguments.buildOnly) {
        return 0;
      }
      int measured = Math.min(arguments.queries, corpus.queries().size() / 2);
      List<Line> lines = FilterCase.all(corpus.rows()).stream().map(Line::new).toList();
      for (int query = 0; query < measured; query++) {
        addTasks(query, lines);
      }
      // Measuring recall is also the warm-up.
      for (Line line : lines) {
        matchRecall(line);
      }
      time(lines, measured);
      print(lines);
      List<Task> unseen = lines.getFirst().tasks;
      checkTuning("sampled records", List.of(), unseen);
      checkTuning("other queries", corpus.queries().subList(measured, 2 * measured), unseen);
    }
    return 0;
  }

  private float cosine(int query, int row) {
    return VectorUtil.cosine(corpus.queries().get(query), corpus.rows().get(row).vector());
  }

  private void addTasks(int query, List<Line> lines) {
    List<Row> rows = corpus.rows();
    float[] scores = new float[rows.size()];
    for (int row = 0; row < scores.length; row++) {
      scores[row] = cosine(query, row);
    }
    for (Line line : lines) {
      Condition condition = line.filter.conditionFor().apply(corpus.queries().get(query));
      NeighborQueue best = new NeighborQueue(K, false);
      condition.rows().stream().forEach(row -> best.insertWithOverflow(row, scores[row]));
      line.tasks.add(new Task(query, condition, best.size(), best.topScore() - 1e-6f));
    }
  }

  private double recall(List<Task> tasks, Searcher searcher) throws IOException {
    long right = 0;
    long wanted = 0;
    for (Task task : tasks) {
      right +=
          Arrays.stream(searcher.rows(task))
              .filter(row -> task.condition().rows().get(row))
              .filter(row -> cosine(task.query(), row) >= task.bar())
              .count();
      wanted += task.hits();
    }
    return (double) right / wanted;
  }

  private void matchRecall(Line line) throws IOException {
    line.winnowRecall = recall(line.tasks, task -> searchWinnow(task, null, null));
    for (int candidates : LUCENE_CANDIDATES) {
      line.luceneCandidates = candidates;
      line.luceneRecall = recall(line.tasks, task -> searchLucene(task, candidates, true));
      if (line.luceneRecall >= line.winnowRecall - RECALL_ALLOWANCE) {
        return;
      }
    }
  }

  private int[] searchWinnow(Task task, Double oversample, Integer ef) {
    SearchSpec request =
        SearchSpec.builder()
            .vector(corpus.queries().get(task.query()))
            .k(K)
            .oversample(oversample)
            .ef(ef)
            .filter(task.condition().winnow())
            .build();
    return winnow.search(request).hits().stream().mapToInt(h -> Integer.parseInt(h.id())).toArray();
  }

  private int[] searchLucene(Task task, int candidates, boolean cached) throws IOException {
    float[] query = corpus.queries().get(task.query());
    return lucene.search(query, K, candidates, task.condition().lucene(), cached);
  }

  // Every cell takes short turns, each from another place in the queries, so that all of them see
  // the same machine and none finds its vectors in the processor's cache.
  private void time(List<Line> lines, int queries) throws IOException {
    for (int first = 0; first < ROUNDS * queries; first += QUERIES_PER_TURN) {
      int offset = first;
      for (Line line : lines) {
        for (Engine engine : Engine.values()) {
          offset += QUERIES_PER_TURN;
          for (int i = 0; i < QUERIES_PER_TURN; i++) {
            timeOne(line, engine, line.tasks.get((offset + i) % queries));
          }
        }
      }
    }
  }

  private void timeOne(Line line, Engine engine, Task task) throws IOException {
    if (engine == Engine.WINNOW_UNCACHED) {
      FilterCache.shared().clear();
    } else if (engine == Engine.WINNOW_CACHED) {
      winnow.count(task.condition().winnow());
    }
    long start = System.nanoTime();
    switch (engine) {
      case WINNOW_CACHED, WINNOW_UNCACHED -> searchWinnow(task, null, null);
      case LUCENE_CACHED -> searchLucene(task, line.luceneCandidates, true);
      case LUCENE_UNCACHED -> searchLucene(task, line.luceneCandidates, false);
    }
    long nanos = System.nanoTime() - start;
    line.samples.computeIfAbsent(engine, _ -> new Timings()).add(nanos);
  }

  private void print(List<Line> lines) {
    System.out.printf(
        "%d records, %d queries, k = %d. Pairs are the filter cached / uncached.%n%n"
            + "| Filter | Passes | Recall | p50 ms | Over no filter | Lucene candidates"
            + " | Lucene recall | Lucene p50 ms | Lucene over Winnow |%n|%s%n",
        corpus.rows().size(), lines.getFirst().tasks.size(), K, "---|".repeat(9));
    double unfiltered = lines.getFirst().p50(Engine.WINNOW_CACHED);
    for (Line line : lines) {
      double passing =
          line.tasks.stream().mapToInt(t -> t.condition().rows().cardinality()).average().orElse(0);
      double cached = line.p50(Engine.WINNOW_CACHED);
      double uncached = line.p50(Engine.WINNOW_UNCACHED);
      System.out.printf(
          "| %s | %.2f%% | %.3f | %.3f / %.3f | %.1fx / %.1fx | %d | %.3f | %.3f / %.3f | %.1fx / %.1fx |%n",
          line.filter.name(),
          100 * passing / corpus.rows().size(),
          line.winnowRecall,
          cached,
          uncached,
          cached / unfiltered,
          uncached / unfiltered,
          line.luceneCandidates,
          line.luceneRecall,
          line.p50(Engine.LUCENE_CACHED),
          line.p50(Engine.LUCENE_UNCACHED),
          line.p50(Engine.LUCENE_CACHED) / cached,
          line.p50(Engine.LUCENE_UNCACHED) / uncached);
    }
    System.out.println();
  }

  private void checkTuning(String source, List<float[]> queries, List<Task> unseen)
      throws IOException {
    long start = System.nanoTime();
    TuneOutcome result =
        Tuner.tune(winnow, new TuneSpec(K, 0.99, queries, RecordFilter.ALL, false));
    double seconds = (System.nanoTime() - start) / 1e9;
    TuneOutcome.Setting chosen = result.chosen();
    System.out.printf(
        "Tuned for 0.99 on %d %s (%d settings, %.1f s): ",
        result.queries(), source, result.settings().size(), seconds);
    if (chosen == null) {
      System.out.println(result.advice());
      return;
    }
    System.out.printf(
        "oversample %s and ef %d give %.4f on them and %.4f on %d unseen queries.%n",
        chosen.oversample(),
        chosen.ef(),
        chosen.recall(),
        recall(unseen, task -> searchWinnow(task, chosen.oversample(), chosen.ef())),
        unseen.size());
  }
}
