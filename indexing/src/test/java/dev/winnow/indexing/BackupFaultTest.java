package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.record;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.Change;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded changes, with a fault at every call that they make to the store. */
final class BackupFaultTest extends BackupFixture {
  private final long seed = Long.getLong("winnow.seed", System.nanoTime());

  /** Makes changes of every kind, and reports each once it is acknowledged. */
  private void play(Catalog catalog, Runnable acknowledged) throws IOException {
    Random random = new Random(seed);
    VectorCollection docs = catalog.getOrCreate("docs", FOUR);
    acknowledged.run();
    int commitAt = random.nextInt(3);
    for (int i = 0; i < 4; i++) {
      List<Change.Upsert> records = List.of(record("r" + random.nextInt(3), i), record("s" + i, i));
      if (random.nextBoolean()) {
        docs.write(records);
      } else {
        docs.replace(filter("{'version': " + (i - 1) + "}"), records);
      }
      acknowledged.run();
      if (i == commitAt) {
        commit(docs);
      }
    }
    catalog.create("next", FOUR);
    acknowledged.run();
    catalog.aliases().put("current", "next");
    acknowledged.run();
    catalog.drop("docs");
    acknowledged.run();
  }

  /** What a catalog without a backup holds at the start and after each change. */
  private List<Map<String, Object>> model() throws IOException {
    List<Map<String, Object>> states = new ArrayList<>(List.of(Map.of()));
    try (Catalog catalog = Catalog.open(fresh(), QUIET)) {
      play(catalog, () -> states.add(everything(catalog)));
    }
    return states;
  }

  @Test
  @Tag("slow")
  void aPrimaryThatDiesAtAnyCallLosesNothingThatItAcknowledged() throws Exception {
    record Death(int acknowledged, MemoryStore left) {}
    List<Map<String, Object>> model = model();
    AtomicInteger acknowledged = new AtomicInteger();
    List<Death> deaths = new CopyOnWriteArrayList<>();
    store.watcher =
        (verb, _, done) -> {
          if (!done && (verb.equals("put") || verb.equals("create"))) {
            synchronized (store.objects) {
              deaths.add(new Death(acknowledged.get(), store.copy()));
            }
          }
        };
    try (Catalog catalog = primary(fresh(), store)) {
      play(catalog, acknowledged::incrementAndGet);
    }
    deaths.add(new Death(acknowledged.get(), store));
    store.setAway(false);
    assertThat(deaths).hasSizeGreaterThan(model.size());
    for (Death death : deaths) {
      try (Catalog next = primary(fresh(), death.left)) {
        int last = Math.min(model.size(), death.acknowledged + 2);
        assertThat(everything(next))
            .as("seed %d", seed)
            .isIn(model.subList(death.acknowledged, last));
      }
    }
  }

  /** Even numbers fail a call before its effect, and odd ones lose the reply. */
  @Test
  @Tag("slow")
  void aFailureOfAnyOneCallIsOvercome() throws Exception {
    List<Map<String, Object>> model = model();
    // Each run mostly waits, for syncs and for its retry.
    long overcome =
        IntStream.iterate(0, n -> n + 1)
            .mapToObj(
                n ->
                    CompletableFuture.supplyAsync(
                        () -> overcomes(n, model), Thread.ofPlatform()::start))
            .gather(Gatherers.windowFixed(8))
            .map(runs -> runs.stream().filter(CompletableFuture::join).count())
            .takeWhile(faults -> faults > 0)
            .reduce(0L, Long::sum);
    assertThat(overcome).isGreaterThan(100);
  }

  /** Returns false if the run had too few calls for this fault. */
  private boolean overcomes(int fault, List<Map<String, Object>> model) {
    MemoryStore faulty = new MemoryStore();
    AtomicInteger untilFault = new AtomicInteger(fault);
    faulty.watcher =
        (verb, key, _) -> {
          if (untilFault.getAndDecrement() == 0) {
            throw new IOException("failing " + verb + " " + key);
          }
        };
    AtomicInteger acknowledged = new AtomicInteger();
    AtomicBoolean compared = new AtomicBoolean();
    try (Catalog catalog = primary(fresh(), faulty)) {
      play(
          catalog,
          () -> {
            Map<String, Object> expected = model.get(acknowledged.incrementAndGet());
            if (untilFault.get() < 0 && !compared.getAndSet(true)) {
              assertThat(restored(faulty.copy(), null))
                  .as("seed %d, fault %d", seed, fault)
                  .isEqualTo(expected);
            }
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    try (Catalog next = primary(fresh(), faulty)) {
      assertThat(everything(next)).as("seed %d, fault %d", seed, fault).isEqualTo(model.getLast());
    }
    return untilFault.get() < 0;
  }
}
