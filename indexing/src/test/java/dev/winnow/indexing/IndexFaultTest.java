package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.upsert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.IndexCommits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.lucene.store.Directory;
import org.apache.lucene.tests.store.MockDirectoryWrapper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fails each operation on the index in turn, through a flush, a merge and a commit. */
@Tag("slow")
class IndexFaultTest {
  @TempDir Path temp;

  /** Counts every operation that changes or opens a file; a run of writes counts as one. */
  private static final class NthOperation extends MockDirectoryWrapper.Failure {
    private static final Set<String> FILE_OPERATIONS =
        Set.of("createOutput", "createTempOutput", "openInput", "sync", "rename", "deleteFile");

    private int left = Integer.MAX_VALUE;
    private boolean writing;

    synchronized void failAfter(int operations) {
      left = operations;
    }

    synchronized boolean disarm() {
      boolean fired = left < 0;
      left = Integer.MAX_VALUE;
      return fired;
    }

    @Override
    public synchronized void eval(MockDirectoryWrapper directory) throws IOException {
      String caller =
          StackWalker.getInstance()
              .walk(frames -> frames.skip(2).findFirst().orElseThrow().getMethodName());
      boolean write = caller.startsWith("write") || caller.equals("copyBytes");
      if (FILE_OPERATIONS.contains(caller) || (write && !writing)) {
        writing = write;
        if (left-- == 0) {
          throw new IOException("injected in " + caller);
        }
      }
    }
  }

  @Test
  void whicheverOperationFailsNothingAcknowledgedIsLostAndWritingResumes() throws IOException {
    SimulatedDisk seed = new SimulatedDisk(temp.resolve("seed"));
    List<Change> first = List.of(upsert("a", 1, 0, 0, 0), upsert("b", 0, 1, 0, 0));
    try (Catalog catalog = Catalog.open(seed.root(), QUIET)) {
      catalog.getOrCreate("c", FOUR).write(first);
    }
    Set<Set<String>> rebootedFrom = new HashSet<>();
    int refusals = 0;
    boolean fired = true;
    for (int n = 0; fired; n++) {
      SimulatedDisk disk = seed.onlySynced().boot(temp.resolve("run" + n));
      NthOperation fault = new NthOperation();
      Model model = new Model();
      model.apply(first);
      SimulatedDisk.Image afterPowerCut;
      try (Catalog catalog = Catalog.open(disk.root(), QUIET, path -> mock(path, fault))) {
        VectorCollection collection = catalog.get("c");
        fault.failAfter(n);
        write(collection, model, upsert("c", 0, 0, 1, 0), new Change.Delete("b"));
        try {
          collection.compact();
        } catch (StoreException.IoFailure e) {
          refusals++;
        }
        fired = fault.disarm();

        assertThat(nearest(collection, 1, 0, 0, 0)).as("fault %d", n).contains("a");
        write(collection, model, upsert("d", 0, 0, 0, 1));
        afterPowerCut = disk.onlySynced();
        assertThat(contents(collection)).as("fault %d", n).isEqualTo(model.contents());
        catalog.drop("c");
      }
      // Most faults leave the same files durable.
      if (rebootedFrom.add(afterPowerCut.files().keySet())) {
        try (Catalog catalog =
            Catalog.open(afterPowerCut.boot(temp.resolve("cut" + n)).root(), QUIET)) {
          assertThat(contents(catalog.get("c"))).as("fault %d", n).isEqualTo(model.contents());
        }
      }
    }
    assertThat(refusals).as("faults that reached a caller").isGreaterThan(50);
  }

  private static void write(VectorCollection collection, Model model, Change... writes) {
    assertThat(collection.write(List.of(writes))).isEqualTo(model.apply(List.of(writes)));
  }

  private static Directory mock(Path path, NthOperation fault) throws IOException {
    MockDirectoryWrapper directory =
        new MockDirectoryWrapper(new Random(4), IndexCommits.mapped(path));
    directory.setCheckIndexOnClose(false);
    directory.failOn(fault);
    return directory;
  }
}
