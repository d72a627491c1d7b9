package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.VerifyingDirectory;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.IndexCommits;
import java.io.IOException;
import java.util.concurrent.Executor;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ReferenceManager;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** A follower's index. It has no writer and no log, and shows one commit after another. */
final class FollowedIndex extends ReferenceManager<IndexSearcher> implements OpenIndex {
  private final Directory directory;
  private final @Nullable Executor executor;
  private final Activity activity;

  FollowedIndex(CollectionFiles files, CatalogResources shared) throws IOException {
    executor = shared.options.searchExecutor();
    activity = new Activity(shared.options.refreshInterval());
    directory = new VerifyingDirectory(shared.directories.apply(files.index()));
    try {
      current = view(IndexCommits.openLastCommit(directory));
    } catch (IOException | RuntimeException e) {
      IOUtils.closeWhileHandlingException(directory);
      throw e;
    }
  }

  /** Loads the ids now, so that no search has to. */
  private IndexSearcher view(DirectoryReader reader) throws IOException {
    try {
      var _ = DocumentLayout.ramBytes(reader);
      return new IndexSearcher(reader, executor);
    } catch (IOException | RuntimeException e) {
      IOUtils.closeWhileHandlingException(reader);
      throw e;
    }
  }

  @Override
  public <T> T peek(IOFunction<IndexSearcher, T> reading) throws IOException {
    IndexSearcher view = acquire();
    try {
      return reading.apply(view);
    } finally {
      release(view);
    }
  }

  @Override
  public Activity activity() {
    return activity;
  }

  @Override
  protected @Nullable IndexSearcher refreshIfNeeded(IndexSearcher old) throws IOException {
    // By the commit's name, since a collection that was made anew may repeat a version.
    DirectoryReader reader =
        DirectoryReader.openIfChanged(
            (DirectoryReader) old.getIndexReader(),
            DirectoryReader.listCommits(directory).getLast());
    return reader == null ? null : view(reader);
  }

  @Override
  protected void decRef(IndexSearcher view) throws IOException {
    view.getIndexReader().decRef();
  }

  @Override
  protected boolean tryIncRef(IndexSearcher view) {
    return view.getIndexReader().tryIncRef();
  }

  @Override
  protected int getRefCount(IndexSearcher view) {
    return view.getIndexReader().getRefCount();
  }

  @Override
  protected void afterClose() throws IOException {
    directory.close();
  }
}
