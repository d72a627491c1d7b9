package dev.winnow.indexing;

import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.search.SearchDefaults;
import dev.winnow.indexing.search.SearchSource;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DiskSpace;
import dev.winnow.indexing.store.SpareCopies;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.write.BackgroundTasks;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.indexing.write.DurableIndex;
import dev.winnow.indexing.write.OnDemandCollection;
import dev.winnow.indexing.write.OpenCollection;
import dev.winnow.indexing.write.OpenCollections;
import dev.winnow.indexing.write.SearcherPublisher;
import dev.winnow.indexing.write.WritePath;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOConsumer;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOSupplier;

/**
 * The way into one collection's index, for reads and writes alike. It opens the collection if that
 * is closed, and turns whatever fails into a {@link StoreException}. Thread-safe.
 */
final class CollectionAccess implements SearchSource {
  private final String name;
  private final CollectionFiles files;
  private final CatalogResources shared;
  private final DiskSpace disk;
  private final OpenCollections openCollections;
  private final KnownDamage damage;
  private final LiveSettings live;
  private final RecordFetcher fetcher;
  private final OnDemandCollection onDemand;

  CollectionAccess(
      String name,
      CollectionFiles files,
      CatalogResources shared,
      OpenCollections openCollections,
      KnownDamage damage,
      LiveSettings live,
      RecordFetcher fetcher)
      throws IOException {
    this.name = name;
    this.files = files;
    this.shared = shared;
    this.openCollections = openCollections;
    this.damage = damage;
    this.live = live;
    this.fetcher = fetcher;
    disk = shared.disk();
    onDemand = new OnDemandCollection(name, files, openCollections, this::recover);
  }

  private OpenCollection recover() throws IOException {
    CollectionSpec settings = live.manifest().settings();
    DurableIndex index;
    try {
      index = new DurableIndex(name, settings, files, shared);
      SpareCopies.ensure(files);
    } catch (IOException e) {
      throw StoreFailures.explainOpening("open collection " + name, e, disk);
    }
    return new OpenCollection(
        files,
        index,
        new WritePath(settings, index, fetcher, shared, this::noteFailure),
        new BackgroundTasks(name, index, shared),
        this::noteFailure);
  }

  private void noteFailure(Throwable failure) {
    damage.note(StoreFailures.explain("index collection " + name, failure, false));
  }

  OnDemandCollection onDemand() {
    return onDemand;
  }

  /** Runs a change, which may flush a segment and so map more files. */
  <T> T change(String verb, IOFunction<WritePath, T> work) {
    return withOpen(
        verb,
        open -> {
          openCollections.makeRoom();
          return work.apply(open.writes());
        });
  }

  /**
   * Runs a change that finds its records by filter or by id, unless known damage may mislead it.
   */
  <T> T changeFound(String verb, IOFunction<WritePath, T> work) {
    onDemand.requireInService();
    damage.requireSoundIndexes();
    return change(verb, work);
  }

  void run(String verb, IOConsumer<OpenCollection> work) {
    withOpen(
        verb,
        open -> {
          work.accept(open);
          return true;
        });
  }

  <T> T withOpen(String verb, IOFunction<OpenCollection, T> work) {
    return call(verb, () -> onDemand.use(work));
  }

  /** Turns any failure of the store into a {@link StoreException}, and remembers damage. */
  <T> T call(String verb, IOSupplier<T> work) {
    onDemand.requireInService();
    try {
      return work.get();
    } catch (IOException | UncheckedIOException | IllegalStateException | StoreException e) {
      // Lucene reports a writer that another thread's failure closed as an IllegalStateException.
      onDemand.requireInService();
      throw damage.note(StoreFailures.explain(verb + " collection " + name, e, disk));
    }
  }

  @Override
  public IndexSearcher acquire() {
    return withOpen(
        "read",
        open -> {
          IndexSearcher view = open.index().acquire();
          shared.cores().searchBegan();
          return view;
        });
  }

  @Override
  public void noteSearch() {
    run("read", open -> open.index().activity().noteSearch());
  }

  @Override
  public void release(IndexSearcher view) {
    shared.cores().searchEnded();
    SearcherPublisher.releaseQuickly(view);
  }

  @Override
  public RuntimeException explain(IOException failure) {
    return damage.note(StoreFailures.explain("read collection " + name, failure, false));
  }

  @Override
  public RecallPolicy policy() {
    return live.policy();
  }

  @Override
  public void storeDefaults(SearchDefaults defaults) {
    run(
        "store the defaults of",
        open -> live.change(open.index(), now -> now.withDefaults(defaults)));
  }
}
