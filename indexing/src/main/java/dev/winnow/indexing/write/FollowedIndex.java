package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.VerifyingDirectory;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.IndexCommits;
import java.io.IOException;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexCommit;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.RefreshCommitSupplier;
import org.apache.lucene.search.SearcherFactory;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOUtils;

/** A follower's index. It has no writer and no log, and shows one commit after another. */
final class FollowedIndex implements OpenIndex {
  private final Directory directory;
  private final SearcherManager views;
  private final Activity activity;

  FollowedIndex(CollectionFiles files, CatalogResources shared) throws IOException {
    activity = new Activity(shared.options.refreshInterval());
    directory = new VerifyingDirectory(shared.directories.apply(files.index()));
    SearcherFactory warmer =
        new SearcherFactory() {
          @Override
          public IndexSearcher newSearcher(IndexReader reader, IndexReader previous)
              throws IOException {
            var _ = DocumentLayout.ramBytes(reader); // Loads the ids, so that no search has to.
            return new IndexSearcher(reader, shared.options.searchExecutor());
          }
        };
    // By the commit's name, since a collection that was made anew may repeat a version.
    RefreshCommitSupplier lastCommit =
        new RefreshCommitSupplier() {
          @Override
          public IndexCommit getSearcherRefreshCommit(DirectoryReader shown) throws IOException {
            return DirectoryReader.listCommits(directory).getLast();
          }
        };
    try {
      views = new SearcherManager(IndexCommits.openLastCommit(directory), warmer, lastCommit);
    } catch (IOException | RuntimeException e) {
      IOUtils.closeWhileHandlingException(directory);
      throw e;
    }
  }

  @Override
  public SearcherManager views() {
    return views;
  }

  @Override
  public Activity activity() {
    return activity;
  }

  void close() {
    IOUtils.closeWhileHandlingException(views, directory);
  }
}
