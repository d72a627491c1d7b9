package dev.winnow.cli.soak;

import dev.winnow.client.BulkResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.ProblemException;
import dev.winnow.client.Refresh;
import dev.winnow.client.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Streams numbered vectors into a collection, each under its number as id. */
record SoakLoader(CollectionClient collection, IntFunction<float[]> vectors) {
  Write upsert(int row) {
    return Write.upsert(Integer.toString(row), vectors.apply(row));
  }

  /** Loads rows 0 to {@code count}, each client its share in one request. Returns the 429s seen. */
  int load(int count, int clients) throws InterruptedException, ExecutionException {
    try (ExecutorService threads = Executors.newFixedThreadPool(clients)) {
      List<Future<Integer>> streams = new ArrayList<>();
      for (long client = 0; client < clients; client++) {
        int from = (int) (count * client / clients);
        int to = (int) (count * (client + 1) / clients);
        streams.add(threads.submit(() -> stream(from, to)));
      }
      int refusals = 0;
      for (Future<Integer> stream : streams) {
        refusals += stream.get();
      }
      return refusals;
    }
  }

  /** Sends a range of rows, resuming after each 429 as a well-behaved client does. */
  int stream(int from, int to) throws InterruptedException {
    int next = from;
    for (int refusals = 0; ; refusals++) {
      IntStream rows = IntStream.range(next, to);
      try {
        collection.bulk(() -> rows.mapToObj(this::upsert).iterator(), Refresh.NOW);
        return refusals;
      } catch (ProblemException e) {
        if (e.status() != 429 || refusals == 1_000) {
          throw e;
        }
        next += e.bulkResult().map(BulkResult::linesApplied).orElse(0L).intValue();
        Thread.sleep(e.retryAfter().orElse(Duration.ofSeconds(1)));
      }
    }
  }
}
