package dev.winnow.indexing.write;

import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.rerank.format.VectorFootprint;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.store.AlreadyClosedException;

/** The parts of a collection that hold files and memory, from one opening to the next closing. */
public final class OpenCollection {
  private static final int RETIRED = -1;

  /** Roughly the records whose codes and ids take as long to load as the rest of an opening. */
  private static final double RECORDS_PER_OPENING = 10_000;

  private final CollectionFiles files;
  private final DurableIndex index;
  private final WritePath writes;
  private final BackgroundTasks tasks;
  private final Consumer<Throwable> failures;
  private final AtomicInteger users = new AtomicInteger();

  /**
   * Takes over a recovered index.
   *
   * @param failures hears, perhaps many times, of what has stopped the index writer
   */
  public OpenCollection(
      CollectionFiles files,
      DurableIndex index,
      WritePath writes,
      BackgroundTasks tasks,
      Consumer<Throwable> failures) {
    this.files = files;
    this.index = index;
    this.writes = writes;
    this.tasks = tasks;
    this.failures = failures;
  }

  public DurableIndex index() {
    return index;
  }

  public WritePath writes() {
    return writes;
  }

  boolean tryRetain() {
    return users.getAndUpdate(count -> count == RETIRED ? RETIRED : count + 1) != RETIRED;
  }

  void release() {
    users.decrementAndGet();
  }

  /** Shuts out new users, unless there is one now. */
  boolean tryRetire() {
    return users.compareAndSet(0, RETIRED);
  }

  void reinstate() {
    users.set(0);
  }

  void tick(Executor workers) {
    Throwable failure = index.session().failure();
    if (failure != null) {
      failures.accept(failure);
    }
    tasks.tick(workers);
  }

  /** In openings of an empty collection. Closing would also throw a running merge's work away. */
  double costOfClosing() {
    try {
      int records = index.views().read(view -> view.getIndexReader().maxDoc());
      return (1 + records / RECORDS_PER_OPENING) * (1 + 10 * index.session().mergesRunning());
    } catch (IOException | AlreadyClosedException e) {
      return 1;
    }
  }

  /** The figures now, with the totals of earlier openings added. */
  CollectionStats stats(CollectionStats before, boolean prefetchEager) throws IOException {
    return index
        .views()
        .read(
            view -> {
              IndexReader reader = view.getIndexReader();
              VectorFootprint vectors = VectorFootprint.of(reader, DocumentLayout.VECTOR);
              long ids = DocumentLayout.ramBytes(reader);
              return new CollectionStats(
                  reader.numDocs(),
                  reader.numDeletedDocs(),
                  reader.leaves().size(),
                  vectors.ramBytes() + ids,
                  vectors.residentBytes() + ids,
                  files.bytes(),
                  index.logBytes(),
                  index.session().mergesRunning(),
                  before.merges() + index.merges(),
                  before.commits() + index.commits(),
                  before.logSyncs() + index.syncs(),
                  prefetchEager);
            });
  }
}
