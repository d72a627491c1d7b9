package dev.winnow.cli.benchmark;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.rerank.os.FilePages;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadIo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * Times the fetch stage of a search for 100 hits with their metadata and text. Vectors stay cached,
 * so the two ways differ in nothing else.
 */
@Command(
    name = "benchmark fetch",
    description = "Fetching 100 hits' text and metadata as one batch, against one by one.")
public final class FetchBenchmark implements Callable<Integer> {
  private static final int K = 100;
  private static final List<PrefetchMode> WAYS = List.of(PrefetchMode.NEVER, PrefetchMode.ADAPTIVE);

  @Mixin private final Arguments arguments = new Arguments();

  public static void main(String[] args) {
    System.exit(new CommandLine(new FetchBenchmark()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    Corpus corpus = Corpus.read(arguments);
    try (Catalog catalog = Catalog.open(corpus.catalogDirectory(), CatalogOptions.defaults())) {
      CollectionSearcher searcher = corpus.collection(catalog).searcher();
      if (arguments.buildOnly) {
        return 0;
      }
      List<float[]> queries = corpus.queries().stream().limit(arguments.queries).toList();
      for (int round = 0; round < 3; round++) {
        for (PrefetchMode way : WAYS) {
          queries.forEach(query -> fetchNanos(searcher, query, way));
        }
      }
      System.out.printf(
          "%d records, %d queries, k = %d, with metadata and text.%n%n"
              + "| File | Fetched | p50 ms | p99 ms | Pages read | Gain at p50 |%n|%s%n",
          corpus.rows().size(), queries.size(), K, "---|".repeat(6));
      try (FilePages bodies = FilePages.open(bodiesFile(corpus.catalogDirectory()))) {
        measure("hot", searcher, queries, () -> {});
        measure("cold", searcher, queries, () -> evict(bodies));
      }
    }
    return 0;
  }

  private static Path bodiesFile(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      List<Path> found = files.filter(file -> file.toString().endsWith(".wcd")).toList();
      if (found.size() != 1) {
        throw new IOException("expected one segment, but found " + found);
      }
      return found.getFirst();
    }
  }

  private static void evict(FilePages file) {
    file.evictAll();
    if (!file.resident().isEmpty()) {
      throw new IllegalStateException("pages stayed cached; put WORK on a disk, not on tmpfs");
    }
  }

  private static void measure(
      String regime, CollectionSearcher searcher, List<float[]> queries, Runnable prepare) {
    List<Timings> samples = List.of(new Timings(), new Timings());
    long[] bytesRead = new long[2];
    for (int q = 0; q < queries.size(); q++) {
      // The ways take turns to go first, as the second may find the device's own cache warm.
      for (int way : new int[] {q % 2, 1 - q % 2}) {
        prepare.run();
        long before = ThreadIo.ofProcess().bytesRead();
        samples.get(way).add(fetchNanos(searcher, queries.get(q), WAYS.get(way)));
        bytesRead[way] += ThreadIo.ofProcess().bytesRead() - before;
      }
    }
    for (int way = 0; way < 2; way++) {
      System.out.printf(
          "| %s | %s | %.3f | %.3f | %.1f | %.1fx |%n",
          regime,
          way == 0 ? "one by one" : "as one batch",
          samples.get(way).millisAt(0.5),
          samples.get(way).millisAt(0.99),
          (double) bytesRead[way] / PageCache.pageSize() / queries.size(),
          samples.get(0).millisAt(0.5) / samples.get(way).millisAt(0.5));
    }
  }

  private static long fetchNanos(CollectionSearcher searcher, float[] query, PrefetchMode way) {
    SearchSpec request =
        SearchSpec.builder()
            .vector(query)
            .k(K)
            .include(Set.of(RecordPart.METADATA, RecordPart.TEXT))
            .prefetch(way)
            .build();
    return searcher.search(request).profile().fetchNanos();
  }
}
