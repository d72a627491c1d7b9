package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.merge.Activity.State;
import dev.winnow.indexing.merge.Activity.Writes;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.VectorFootprint;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.util.BytesRef;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Real index writers merge within a disk and a memory that the test dictates. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MergeBudgetTest {
  private static final int MIB = 1 << 20;
  private static final CollectionSpec SETTINGS = new CollectionSpec(1024, Metric.DOT, 1);
  private static final Duration PATIENT = Duration.ofMinutes(1);

  private final AtomicLong disk = new AtomicLong(Long.MAX_VALUE);
  private final AtomicLong memory = new AtomicLong(1L << 40);
  private final MergeResources resources =
      new MergeResources(
          new SpareCores(2), new MergeBudget(disk::get, 0, memory::get, () -> 6 * MIB, 4), 1, null);
  private final List<Index> indexes = new ArrayList<>();

  /** A quiet collection of three equal segments, whose merges wait at a gate. */
  private final class Index {
    final CompletableFuture<Void> reached = new CompletableFuture<>();
    final CompletableFuture<Void> gate = new CompletableFuture<>();
    final WinnowMergePolicy merges =
        new WinnowMergePolicy(
            "c", SETTINGS.dimensions(), resources, () -> new State(false, Writes.PAUSED));
    final IndexWriter writer;
    private final List<BinaryDocValuesField> record;

    Index(int recordsEach, int bytesEach) throws IOException {
      FilterDirectory directory =
          new FilterDirectory(new ByteBuffersDirectory()) {
            @Override
            public IndexOutput createOutput(String name, IOContext context) throws IOException {
              if (context.context() == IOContext.Context.MERGE) {
                reached.complete(null);
                gate.join();
              }
              return super.createOutput(name, context);
            }
          };
      writer = new IndexWriter(directory, merges.configure(new IndexWriterConfig(), () -> {}));
      indexes.add(this);
      byte[] value = new byte[bytesEach / recordsEach];
      new Random(1).nextBytes(value);
      record = List.of(new BinaryDocValuesField("value", new BytesRef(value)));
      addSegments(3, recordsEach);
    }

    void addSegments(int count, int recordsEach) throws IOException {
      for (int i = 0; i < count; i++) {
        writer.addDocuments(Collections.nCopies(recordsEach, record));
        writer.flush();
      }
    }

    /** Asks for merges, lets them run, and counts the segments afterwards. */
    int settle() throws Exception {
      writer.maybeMerge();
      return finish();
    }

    int finish() throws Exception {
      gate.complete(null);
      while (!writer.getMergingSegments().isEmpty()) {
        Thread.sleep(5);
      }
      try (DirectoryReader reader = DirectoryReader.open(writer)) {
        return reader.leaves().size();
      }
    }
  }

  @AfterEach
  void close() throws IOException {
    for (Index index : indexes) {
      index.gate.complete(null);
      index.writer.rollback();
    }
  }

  @Test
  void aMergeWaitsUntilTheDiskHasRoomForIt() throws Exception {
    Index index = new Index(4, MIB);
    disk.set(2 * MIB);
    assertThat(index.settle()).isEqualTo(3);
    assertThat(index.merges.hasDeferredMerges()).isTrue();
    assertThatThrownBy(() -> index.merges.compact(index.writer, PATIENT))
        .isInstanceOf(StoreException.DiskFull.class)
        .hasMessageContaining("the disk has " + 2 * MIB);

    disk.set(5 * MIB);
    assertThat(index.settle()).isOne();
    assertThat(index.merges.hasDeferredMerges()).isFalse();
  }

  @Test
  void twoCollectionsDoNotCountOnTheSameDisk() throws Exception {
    disk.set(7 * MIB);
    secondWaitsForFirst(new Index(4, MIB), new Index(4, MIB));
  }

  @Test
  void twoCollectionsDoNotCountOnTheSameMemory() throws Exception {
    int records = DEFAULT_GRAPH_THRESHOLD - 1;
    memory.set(VectorFootprint.buildBytes(3L * records, SETTINGS.dimensions()) + 1);
    secondWaitsForFirst(new Index(records, MIB), new Index(records, MIB));
  }

  private static void secondWaitsForFirst(Index first, Index second) throws Exception {
    first.writer.maybeMerge();
    first.reached.join();
    assertThat(second.settle()).isEqualTo(3);
    assertThat(second.merges.hasDeferredMerges()).isTrue();
    assertThatThrownBy(() -> second.merges.compact(second.writer, Duration.ZERO))
        .isInstanceOf(StoreException.Busy.class);

    assertThat(first.finish()).isOne();
    second.merges.compact(second.writer, PATIENT);
    assertThat(second.finish()).isOne();
  }

  @Test
  void tinySegmentsAreJoinedWhileALongMergeHasBeenPromisedTheDisk() throws Exception {
    Index slow = new Index(4, 4 * MIB);
    slow.writer.maybeMerge();
    slow.reached.join();
    disk.set(10 * MIB);
    Index written = new Index(4, 1024);
    written.addSegments(7, 4);

    disk.set(14 * MIB);
    assertThat(written.settle()).isOne();
  }

  @Test
  void writersAreHeldBackWhileOtherMergesHoldAllTheRoom() throws Exception {
    Index slow = new Index(4, 4 * MIB);
    slow.writer.maybeMerge();
    slow.reached.join();
    disk.set(10 * MIB);
    Index written = new Index(4, 1024);
    written.addSegments(70, 4);

    assertThat(written.settle()).isEqualTo(73);
    assertThat(written.merges.backlog()).isGreaterThanOrEqualTo(1);

    disk.set(100 * MIB);
    slow.finish();
    assertThat(written.settle()).isOne();
    assertThat(written.merges.backlog()).isZero();
  }

  @Test
  void mergesAreBlockedUntilThereIsDiskForThem() throws Exception {
    Index index = new Index(4, 4 * MIB);
    disk.set(MIB);
    assertThat(index.settle()).isEqualTo(3);
    assertThat(index.merges.isBlocked()).isTrue();

    disk.set(100 * MIB);
    assertThat(index.settle()).isOne();
    assertThat(index.merges.isBlocked()).isFalse();
  }

  @Test
  void aCompactionThatCannotFitInMemoryIsRefused() throws Exception {
    Index index = new Index(DEFAULT_GRAPH_THRESHOLD - 1, MIB);
    memory.set(1_000);
    assertThatThrownBy(() -> index.merges.compact(index.writer, PATIENT))
        .isInstanceOf(StoreException.Conflict.class)
        .hasMessageContaining("leaves 1000; give the server more memory");
    assertThat(index.settle()).isEqualTo(3);
  }

  @Test
  void aCompactionThatCannotFitOnTheHeapIsRefused() throws Exception {
    Index index = new Index(25_000, MIB);
    assertThatThrownBy(() -> index.merges.compact(index.writer, PATIENT))
        .isInstanceOf(StoreException.Conflict.class)
        .hasMessageContaining("raise -Xmx");
    assertThat(index.settle()).as("two of the three fit").isEqualTo(2);
  }

  @Test
  void aMergeGivesUpWhenWritesTakeItsDiskAndIsMadeLater() throws Exception {
    Index index = new Index(4, 2 * MIB);
    index.writer.maybeMerge();
    index.reached.join();
    disk.set(MIB);
    assertThat(index.finish()).isEqualTo(3);
    assertThat(index.merges.hasDeferredMerges()).isTrue();

    disk.set(100 * MIB);
    assertThat(index.settle()).isOne();
  }

  @Test
  void aCompactionThatLosesItsDiskSaysSoAndLeavesTheWriterOpen() throws Exception {
    Index index = new Index(4, 2 * MIB);
    var _ =
        index.reached.thenRun(
            () -> {
              disk.set(MIB);
              index.gate.complete(null);
            });
    assertThatThrownBy(() -> index.merges.compact(index.writer, PATIENT))
        .isInstanceOf(StoreException.DiskFull.class)
        .hasMessageContaining("filled up");
    assertThat(index.finish()).isEqualTo(3);
  }
}
