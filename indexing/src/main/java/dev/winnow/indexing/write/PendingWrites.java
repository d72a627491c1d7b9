package dev.winnow.indexing.write;

import dev.winnow.indexing.log.LogEntry;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One caller's list of writes, checked as far as that is possible without the write lock. It is
 * finished under that lock, perhaps by another caller's thread.
 */
final class PendingWrites {
  /** What a write costs on the heap besides its vector, text and id. Metadata trees vary. */
  private static final int WRITE_OVERHEAD_BYTES = 512;

  /** What is left to do for one write. */
  sealed interface Step {}

  record Store(LogEntry.Put put) implements Step {}

  record Patch(Change.Update update) implements Step {}

  record Remove(String id) implements Step {}

  record Refuse(String id, String detail) implements Step {}

  private final List<Step> steps = new ArrayList<>();
  private final List<String> lookups = new ArrayList<>();
  private boolean addsData;
  private @Nullable WriteResult result;
  private @Nullable StoreException failure;

  PendingWrites(List<? extends Change> writes, CollectionSpec settings) {
    for (Change write : writes) {
      try {
        steps.add(check(write, settings));
      } catch (IllegalArgumentException e) {
        steps.add(new Refuse(write.id(), String.valueOf(e.getMessage())));
      }
    }
  }

  static long estimateBytes(List<? extends Change> writes, CollectionSpec settings) {
    long bytes = 0;
    for (Change write : writes) {
      bytes += WRITE_OVERHEAD_BYTES + write.id().length();
      if (write instanceof Change.Upsert upsert) {
        bytes += (long) settings.dimensions() * Float.BYTES;
        bytes += upsert.text() == null ? 0 : upsert.text().length();
      }
    }
    return bytes;
  }

  private Step check(Change write, CollectionSpec settings) {
    Step step =
        switch (write) {
          case Change.Upsert upsert -> new Store(RecordCheck.admit(upsert, settings));
          case Change.Update update -> new Patch(update);
          case Change.Delete delete -> new Remove(delete.id());
        };
    if (!(step instanceof Store)) {
      RecordCheck.checkId(write.id());
      lookups.add(write.id());
    }
    addsData |= !(step instanceof Remove);
    return step;
  }

  List<Step> steps() {
    return steps;
  }

  /** The ids whose present state decides what their writes do. */
  List<String> lookups() {
    return lookups;
  }

  boolean addsData() {
    return addsData;
  }

  void succeed(WriteResult result) {
    this.result = result;
  }

  void fail(StoreException failure) {
    this.failure = failure;
  }

  boolean isFinished() {
    return result != null || failure != null;
  }

  WriteResult outcome() {
    if (result != null) {
      return result;
    }
    throw failure != null ? failure : new IllegalStateException("the batch is not finished");
  }
}
