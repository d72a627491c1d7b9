package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A compaction that returns has removed the deleted bytes. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CompactionTest {
  private static final String SECRET = "secret";

  @TempDir Path temp;
  private final CompletableFuture<Void> gate = new CompletableFuture<>();
  private SimulatedDisk disk;
  private Catalog catalog;
  private VectorCollection collection;
  private int records;

  @BeforeEach
  void open() throws IOException {
    disk = new SimulatedDisk(temp.resolve("live"));
    catalog = Catalog.open(disk.root(), QUIET);
    collection = catalog.getOrCreate("c", FOUR);
  }

  @AfterEach
  void close() {
    gate.complete(null);
    catalog.close();
  }

  @Test
  void itFailsIfTheIndexWriterIsReplacedBeforeItsCommit() throws Exception {
    storeAndDeleteTheSecret();
    CompletableFuture<Void> reached = new CompletableFuture<>();
    disk.beforeEach(
        operation -> {
          if (operation.kind().equals("sync")
              && operation.path().toString().endsWith(".si")
              && reached.complete(null)) {
            gate.join();
            throw new IOException("Input/output error");
          }
        });
    FutureTask<Void> otherCommit =
        new FutureTask<>(
            () -> {
              collection.snapshot(OutputStream.nullOutputStream());
              return null;
            });
    Thread committer = Thread.ofPlatform().start(otherCommit);
    reached.join();
    Future<?> compaction = compactBehind(committer);

    gate.complete(null);

    assertThatThrownBy(otherCommit::get).hasCauseInstanceOf(StoreException.IoFailure.class);
    assertThatThrownBy(compaction::get).hasCauseInstanceOf(StoreException.IoFailure.class);
    collection.compact();
    assertThat(secretIsOnDisk()).isFalse();
    assertThat(contents(collection)).hasSize(records);
  }

  private void storeAndDeleteTheSecret() throws IOException {
    // Among enough others that the deletion alone calls for no merge.
    for (int i = 0; i < 20; i++) {
      addRecord();
    }
    write(collection, record(SECRET, 0));
    collection.refresh();
    write(collection, new Change.Delete(SECRET));
    addRecord();
    collection.refresh();
    assertThat(secretIsOnDisk()).isTrue();
  }

  private void addRecord() {
    records++;
    write(collection, record("r" + records, records));
  }

  /** Starts a compaction and returns once its commit waits for that of another thread. */
  private Future<?> compactBehind(Thread committer) throws InterruptedException {
    FutureTask<Void> compaction = new FutureTask<>(collection::compact, null);
    Thread thread = Thread.ofPlatform().start(compaction);
    await("the compaction to queue", () -> Samples.waitsFor(thread, committer));
    return compaction;
  }

  private boolean secretIsOnDisk() throws IOException {
    String hex = HexFormat.of().formatHex(SECRET.getBytes(UTF_8));
    return Samples.files(disk.root()).values().stream().anyMatch(file -> file.contains(hex));
  }
}
