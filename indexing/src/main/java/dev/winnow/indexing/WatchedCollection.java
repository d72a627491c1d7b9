package dev.winnow.indexing;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.search.SearchDefaults;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.tune.RecallWatch;
import dev.winnow.indexing.write.OnDemandCollection;
import dev.winnow.indexing.write.OpenCollection;
import java.io.IOException;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/** A collection as its background recall check sees it. */
record WatchedCollection(String name, OnDemandCollection onDemand, LiveSettings settings)
    implements RecallWatch.Watched {
  @Override
  public RecallPolicy policy() {
    return settings.policy();
  }

  @Override
  public boolean isSettled() {
    OpenCollection open = onDemand.ifOpen();
    return open != null
        && open.index().activity().state().writes() != Activity.Writes.ARRIVING
        && open.index().session().mergesRunning() == 0;
  }

  @Override
  public boolean peek(IOFunction<IndexSearcher, Boolean> work) throws IOException {
    OpenCollection open = onDemand.ifOpen();
    return open != null && open.index().views().read(work);
  }

  @Override
  public void store(Calibration result, @Nullable SearchDefaults tuned) throws IOException {
    UnaryOperator<Manifest> change =
        now -> Objects.equals(now.defaults(), tuned) ? now.withCalibration(result) : now;
    onDemand.use(
        open -> {
          settings.change(open.index(), change);
          return true;
        });
  }
}
