package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.patch;
import static dev.winnow.indexing.Samples.record;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.SimulatedDisk.Image;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.lucene.util.IORunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cuts the power around every sync and rename of a store's life, and starts from what is left. */
class PowerCutTest {
  private static final RecordFilter CHUNKS = filter("{'$id': {'$prefix': 'chunk'}}");

  @TempDir Path temp;

  private final Model model = new Model();
  private final Random random = new Random(3);

  /** For each disk image, the states of the catalog that it may be found in. */
  private final Map<Image, List<Map<String, Map<String, String>>>> cuts = new LinkedHashMap<>();

  private final Map<String, Map<String, String>> state = new TreeMap<>();
  private volatile List<Map<String, Map<String, String>>> allowed = List.of(Map.of());
  private SimulatedDisk disk;

  @Test
  void everyAcknowledgedChangeSurvivesAndNothingElseAppears() throws IOException {
    disk = new SimulatedDisk(temp.resolve("live"));
    disk.beforeEach(
        operation -> {
          if (Set.of("sync", "sync-directory", "rename").contains(operation.kind())) {
            cutPower();
          }
        });
    live();

    assertThat(cuts).hasSizeGreaterThan(50);
    int boot = 0;
    for (var cut : cuts.entrySet()) {
      try (Catalog catalog =
          Catalog.open(cut.getKey().boot(temp.resolve("boot" + boot++)).root(), QUIET)) {
        assertThat(catalog.damaged()).as("%s", cut.getKey()).isEmpty();
        Map<String, Map<String, String>> found = new TreeMap<>();
        catalog.collections().forEach(c -> found.put(c.name(), contents(c)));
        assertThat(cut.getValue()).as("%s", cut.getKey()).contains(found);
      }
    }
  }

  private void live() throws IOException {
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      change(List.of(stateNow()), () -> catalog.create("a", FOUR));
      VectorCollection a = catalog.get("a");
      write(a, record("x", 1), record("y", 2), record("z", 3));
      write(a, record("x", 4), record("x", 5), new Change.Delete("y"), record("y", 6));
      a.compact();
      write(a, patch("z", "{'seen': true}"), new Change.Delete("x"));
      model.delete(r -> r.id().equals("y"));
      change(List.of(stateNow()), () -> a.delete(filter("{'version': 6}")));
      changeByFilter(a);

      ByteArrayOutputStream archive = new ByteArrayOutputStream();
      a.snapshot(archive);
      state.put("b", model.contents());
      change(
          List.of(stateNow()),
          () -> catalog.restore("b", new ByteArrayInputStream(archive.toByteArray())));
      state.remove("b");
      change(List.of(stateNow()), () -> catalog.drop("b"));

      model.delete(_ -> true);
      change(List.of(stateNow()), a::deleteAll);
      write(a, record("w", 7));
    }
    cutPower();
  }

  /** Each change spans several sectors of the log, and only its end state may be found. */
  private void changeByFilter(VectorCollection collection) throws IOException {
    for (int round = 0; round < 2; round++) {
      int first = 100 + 10 * round;
      List<Change.Upsert> chunks =
          IntStream.range(first, first + 25 - 5 * round)
              .mapToObj(i -> record("chunk" + i, i + first))
              .toList();
      model.replace(r -> r.id().startsWith("chunk"), chunks);
      change(List.of(stateNow()), () -> collection.replace(CHUNKS, chunks));
      String patch = "{'round': " + round + "}";
      model.update(r -> r.id().startsWith("chunk"), patch);
      change(List.of(stateNow()), () -> collection.update(CHUNKS, Samples.json(patch)));
    }
    model.delete(r -> r.id().startsWith("chunk"));
    change(List.of(stateNow()), () -> collection.delete(CHUNKS));
  }

  /** While a list of writes is unacknowledged, any prefix of it may be found. */
  private void write(VectorCollection collection, Change... writes) throws IOException {
    List<Map<String, Map<String, String>>> steps = new ArrayList<>();
    for (Change write : writes) {
      model.apply(List.of(write));
      steps.add(stateNow());
    }
    change(steps, () -> Samples.write(collection, writes));
  }

  private void change(List<Map<String, Map<String, String>>> steps, IORunnable action)
      throws IOException {
    List<Map<String, Map<String, String>>> during = new ArrayList<>(allowed);
    during.addAll(steps);
    allowed = during;
    action.run();
    allowed = List.of(steps.getLast());
    cutPower();
  }

  private Map<String, Map<String, String>> stateNow() {
    state.put("a", model.contents());
    return Map.copyOf(state);
  }

  private void cutPower() throws IOException {
    SimulatedDisk frozen = disk;
    synchronized (frozen) {
      for (Image image : List.of(frozen.onlySynced(), frozen.partlyWritten(random))) {
        // An image that recurs has to suit every moment at which it could have been taken.
        cuts.computeIfAbsent(image, _ -> new ArrayList<>(allowed)).retainAll(allowed);
      }
    }
  }
}
