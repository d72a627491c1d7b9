package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.range;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Refreshes and commits are a day apart here, so only the time limit can remove anything. */
class ErasureTest {
  private static final CatalogOptions ERASING =
      QUIET.with(o -> o.eraseWithin = Duration.ofSeconds(1));
  private static final String SECRET = "qzxjkvwpfb";

  @TempDir Path data;

  @Test
  void deletedAndReplacedRecordsLeaveSegmentsAndLogWhileOtherSegmentsStay() throws Exception {
    try (Catalog catalog = Catalog.open(data, ERASING)) {
      VectorCollection collection = catalog.getOrCreate("c", FOUR);
      collection.write(range(1_000, 1_100, 4));
      collection.refresh();
      write(collection, secret("deleted"), secret("replaced"), Samples.record("kept", 1));
      collection.refresh();
      assertThat(mayHoldSecret()).isTrue();

      write(collection, new Change.Delete("deleted"), Samples.record("replaced", 2));

      await("the bytes to go", () -> !mayHoldSecret());
      assertThat(contents(collection)).hasSize(102).containsKeys("kept", "replaced");
      assertThat(data.resolve("collections/c/index/_0.si")).exists();
    }
  }

  @Test
  void deletionsFromBeforeARestartLeaveCollectionsThatNobodyOpens() throws Exception {
    List<String> names = List.of("a", "b", "c", "d");
    deleteSecretIn(names);
    var oneOpen = new CollectionLimits(10, 1, Long.MAX_VALUE);

    try (Catalog catalog = Catalog.open(data, ERASING.with(o -> o.limits = oneOpen))) {
      await("the bytes to go", () -> !mayHoldSecret());
      names.forEach(name -> assertThat(contents(catalog.get(name))).hasSize(100));
    }
  }

  @Test
  void aSegmentIsNotRewrittenBeforeHalfTheTimeIsUp() {
    deleteSecretIn(List.of("c"));

    // Opening a collection starts every merge that is due.
    try (Catalog catalog =
        Catalog.open(data, QUIET.with(o -> o.eraseWithin = Duration.ofDays(7)))) {
      assertThat(contents(catalog.get("c"))).hasSize(100);
      assertThat(catalog.get("c").stats().mergesRunning()).isZero();
      assertThat(catalog.get("c").stats().merges()).isZero();
    }
  }

  @Test
  void filesThatACrashLeftBehindGoToo() throws Exception {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      List.of("a", "b", "c").forEach(name -> catalog.create(name, FOUR));
    }
    for (String name : List.of("a", "b", "c")) {
      Files.writeString(data.resolve("collections/" + name + "/index/_9.fdt"), SECRET);
    }

    var oneOpen = new CollectionLimits(10, 1, Long.MAX_VALUE);
    try (var _ = Catalog.open(data, ERASING.with(o -> o.limits = oneOpen))) {
      await("the bytes to go", () -> !mayHoldSecret());
    }
  }

  private void deleteSecretIn(List<String> names) {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      for (String name : names) {
        VectorCollection collection = catalog.getOrCreate(name, FOUR);
        collection.write(range(0, 100, 4));
        write(collection, secret("deleted"));
        collection.refresh();
        write(collection, new Change.Delete("deleted"));
      }
    }
    assertThat(mayHoldSecret()).isTrue();
  }

  private static Change secret(String id) {
    return new Change.Upsert(id, vector(7, 4), SECRET, json("{'word': '" + SECRET + "'}"));
  }

  private boolean mayHoldSecret() {
    String secret = HexFormat.of().formatHex(SECRET.getBytes(UTF_8));
    try {
      return Samples.files(data).values().stream().anyMatch(bytes -> bytes.contains(secret));
    } catch (IOException | UncheckedIOException e) {
      return true; // A file went away during the search.
    }
  }
}
