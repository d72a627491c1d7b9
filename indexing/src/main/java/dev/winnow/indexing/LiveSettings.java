package dev.winnow.indexing;

import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.write.DurableIndex;
import java.io.IOException;
import java.util.function.UnaryOperator;

/** A collection's manifest as it is now, and the one way to change it. Thread-safe. */
final class LiveSettings {
  private final CollectionFiles files;
  private volatile Manifest manifest;

  LiveSettings(CollectionFiles files) throws IOException {
    this.files = files;
    this.manifest = files.readManifest();
  }

  Manifest manifest() {
    return manifest;
  }

  RecallPolicy policy() {
    Manifest now = manifest;
    return new RecallPolicy(now.settings(), now.defaults(), now.calibration());
  }

  /** Stores a change, durably. It waits for commits, which also write the spare copies. */
  void change(DurableIndex index, UnaryOperator<Manifest> change) throws IOException {
    index.betweenCommits(
        () -> {
          Manifest changed = change.apply(manifest);
          files.writeManifest(changed);
          SpareCopies.update(files);
          manifest = changed;
          return changed;
        });
  }
}
