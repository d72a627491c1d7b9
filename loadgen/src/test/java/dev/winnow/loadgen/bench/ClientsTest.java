package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.Fixtures.gaussian;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loadgen.bench.Clients.Contender;
import dev.winnow.loadgen.bench.OpenIndex.Hits;
import dev.winnow.loadgen.bench.QuerySamples.Sample;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClientsTest {
  private static final int QUERIES = 260;

  private final Dataset data =
      new Dataset(gaussian(1, 2, 4), gaussian(2, QUERIES, 4), Metric.DOT, null);
  @AutoClose private final Workers workers = new Workers();
  private final GroundTruth truth = GroundTruth.given(new int[QUERIES][1], data, 1);

  private record Call(String engine, int query) {}

  private Contender contender(String engine, IntConsumer onQuery) throws IOException {
    Clients.Search search =
        query -> {
          onQuery.accept(query);
          return new Hits(new int[] {0}, 0);
        };
    return new Contender(engine, "inline", null, new Residency(List.of()), search);
  }

  @Test
  void enginesGetTheSameQueriesInShortTurnsAndRotatingOrder() throws IOException {
    List<Call> calls = new ArrayList<>();
    List<Contender> contenders = new ArrayList<>();
    for (String engine : List.of("a", "b", "c")) {
      contenders.add(contender(engine, query -> calls.add(new Call(engine, query))));
    }
    try (Clients one = new Clients(1, QUERIES, truth, workers)) {
      assertThat(one.measure(contenders, 120, 2))
          .allSatisfy(cell -> assertThat(cell.percentilesMs(99, 2)).hasSize(2));
    }

    for (String engine : List.of("a", "b", "c")) {
      assertThat(calls.stream().filter(c -> c.engine.equals(engine)).map(Call::query).sorted())
          .containsExactlyElementsOf(IntStream.range(0, 120).boxed().toList());
    }
    assertThat(IntStream.range(0, 9).mapToObj(turn -> calls.get(20 * turn).engine))
        .containsExactly("a", "b", "c", "b", "c", "a", "c", "a", "b");
    assertThat(calls.subList(0, 60)).extracting(Call::query).doesNotHaveDuplicates();
  }

  @Test
  void clientsShareTheQueriesOnThreadsOfTheirOwn() throws IOException {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    List<Integer> queries = Collections.synchronizedList(new ArrayList<>());
    Contender contender =
        contender(
            "a",
            query -> {
              threads.add(Thread.currentThread());
              queries.add(query);
            });
    QuerySamples samples = new QuerySamples(contender);
    try (Clients eight = new Clients(8, QUERIES, truth, workers)) {
      eight.run(samples, 3, 103);
    }

    assertThat(threads).hasSize(8);
    assertThat(queries).hasSize(100).doesNotHaveDuplicates();
    assertThat(samples.count()).isEqualTo(100);
  }

  @Test
  void aRaceDropsTheSlowContenderEarly() throws IOException {
    List<Integer> slowCalls = new ArrayList<>();
    Contender slow =
        contender(
            "slow",
            query -> {
              slowCalls.add(query);
              LockSupport.parkNanos(50_000_000);
            });
    try (Clients one = new Clients(1, QUERIES, truth, workers)) {
      assertThat(one.fastest(List.of(slow, contender("fast", _ -> {})), 1000).engine())
          .isEqualTo("fast");
    }
    assertThat(slowCalls).hasSizeLessThanOrEqualTo(12);
  }

  @Test
  void aSlowEnginesRaceIsNotDecidedOnAHandfulOfQueries() {
    assertThat(Clients.isRaceOver(8, 250, Duration.ofSeconds(5))).isFalse();
    assertThat(Clients.isRaceOver(40, 250, Duration.ofSeconds(5))).isTrue();
    assertThat(Clients.isRaceOver(40, 250, Duration.ofMillis(100))).isFalse();
    assertThat(Clients.isRaceOver(8, 8, Duration.ofMillis(100))).isTrue();
  }

  @Test
  void percentilesAreNearestRankAndRecallCountsEachQueryOnce() throws IOException {
    QuerySamples samples = new QuerySamples(contender("a", _ -> {}));
    samples.add(
        IntStream.rangeClosed(1, 200)
            .mapToObj(i -> new Sample(i == 1 ? 0 : 1, i * 1_000_000L, 1_000_000, i == 1 ? 2 : 4, 0))
            .toList(),
        100_000_000,
        500);

    assertThat(samples.percentileMs(50)).isEqualTo(100);
    assertThat(samples.percentileMs(99)).isEqualTo(198);
    assertThat(samples.percentilesMs(50, 2)).containsExactly(50.0, 150.0);
    assertThat(samples.recall(4)).isEqualTo(0.75);
    assertThat(samples.cpuMs()).isEqualTo(1.5);
    assertThat(samples.pagesPerQuery()).isEqualTo(2.5);
  }
}
