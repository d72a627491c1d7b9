package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random writes, merges, restarts, power cuts and filters agree with a map. */
class RandomWritesTest {
  private static final CatalogOptions RESTLESS =
      Samples.QUIET.with(
          o -> {
            o.refreshInterval = Duration.ofMillis(50);
            o.commitInterval = Duration.ofMillis(100);
          });

  @TempDir Path temp;

  private record Condition(String json, Predicate<Change.Upsert> test) {}

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void theStoreAgreesWithTheModel(long seed) throws IOException {
    Random random = new Random(seed);
    Model model = new Model();
    SimulatedDisk disk = new SimulatedDisk(temp.resolve("disk"));
    for (int life = 0; life < 6; life++) {
      SimulatedDisk.Image afterPowerCut;
      try (Catalog catalog = Catalog.open(disk.root(), RESTLESS)) {
        VectorCollection collection = catalog.getOrCreate("c", FOUR);
        assertThat(contents(collection)).isEqualTo(model.contents());
        for (int step = 0; step < 40; step++) {
          step(collection, model, random);
        }
        afterPowerCut = disk.onlySynced();
      }
      if (random.nextBoolean()) {
        disk = afterPowerCut.boot(temp.resolve("disk" + life));
      }
    }
  }

  private static void step(VectorCollection collection, Model model, Random random) {
    int dice = random.nextInt(100);
    Condition condition = condition(random);
    if (dice < 5) {
      List<Change.Upsert> records =
          Stream.generate(
                  () -> Samples.record("id" + random.nextInt(100), random.nextInt(1_000_000)))
              .limit(random.nextInt(20))
              .toList();
      assertThat(collection.replace(filter(condition.json), records))
          .isEqualTo(model.replace(condition.test, records));
    } else if (dice < 10) {
      String patch = "{'group': " + random.nextInt(5) + ", 'patched': null}";
      assertThat(collection.update(filter(condition.json), Samples.json(patch)))
          .isEqualTo(model.update(condition.test, patch));
    } else if (dice < 60) {
      List<Change> writes = Stream.generate(() -> write(random)).limit(random.nextInt(80)).toList();
      assertThat(collection.write(writes))
          .usingRecursiveComparison()
          .ignoringFields("failures.detail")
          .isEqualTo(model.apply(writes));
    } else if (dice < 68) {
      assertThat(collection.delete(filter(condition.json))).isEqualTo(model.delete(condition.test));
    } else if (dice < 70) {
      assertThat(collection.deleteAll()).isEqualTo(model.delete(_ -> true));
    } else if (dice < 74) {
      collection.compact();
    } else if (dice < 82) {
      assertThat(contents(collection)).isEqualTo(model.contents());
    } else {
      collection.refresh();
      float[] query = Samples.vector(random.nextLong(), 4);
      SearchSpec request =
          SearchSpec.builder().vector(query).k(100).filter(filter(condition.json)).build();
      assertThat(
              collection.searcher().search(request).hits().stream().map(ScoredRecord::id).toList())
          .isEqualTo(
              model.matching(condition.test).stream()
                  .sorted(Comparator.comparingDouble(r -> -Metric.COSINE.score(query, r.vector())))
                  .map(Change.Upsert::id)
                  .toList());
    }
  }

  private static Change write(Random random) {
    String id = "id" + random.nextInt(100);
    return switch (random.nextInt(6)) {
      case 0 -> new Change.Delete(id);
      case 1 -> Samples.patch(id, "{'group': " + random.nextInt(5) + "}");
      case 2 -> Samples.patch(id, "{'group': null, 'patched': true}");
      default -> Samples.record(id, random.nextInt(1_000_000));
    };
  }

  private static Condition condition(Random random) {
    int group = random.nextInt(5);
    int version = random.nextInt(1_000_000);
    Predicate<Change.Upsert> inGroup = r -> r.metadata().path("group").asInt(-1) == group;
    return switch (random.nextInt(4)) {
      case 0 -> new Condition("{'group': " + group + "}", inGroup);
      case 1 -> new Condition("{'group': {'$ne': " + group + "}}", inGroup.negate());
      case 2 -> new Condition("{'patched': {'$exists': true}}", r -> r.metadata().has("patched"));
      default ->
          new Condition(
              "{'version': {'$lt': " + version + "}}",
              r -> r.metadata().get("version").intValue() < version);
    };
  }
}
