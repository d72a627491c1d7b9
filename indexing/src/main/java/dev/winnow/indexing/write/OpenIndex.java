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
import org.apache.lucene.search.ReferenceManager;
import org.apache.lucene.search.RefreshCommitSupplier;
import org.apache.lucene.search.SearcherFactory;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOUtils;

/** An open index as searches need it, whether this server writes it or follows it. */
public sealed interface OpenIndex permits DurableIndex, OpenIndex.Followed {
  ReferenceManager<IndexSearcher> views();

  /** A view for a read, which the caller releases. */
  default IndexSearcher acquire() throws IOException {
    return views().acquire();
  }

  /** Runs on the current view, even one that damage keeps from being renewed. */
  default <T> T peek(IOFunction<IndexSearcher, T> reading) throws IOException {
    IndexSearcher view = views().acquire();
    try {
      return reading.apply(view);
    } finally {
      views().release(view);
    }
  }

  Activity activity();

  /** A follower's index. It has no writer and no log, and shows one commit after another. */
  record Followed(Directory directory, SearcherManager views, Activity activity)
      implements OpenIndex {
    static Followed open(CollectionFiles files, CatalogResources shared) throws IOException {
      Directory directory = new VerifyingDirectory(shared.directories.apply(files.index()));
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
        var views = new SearcherManager(IndexCommits.openLastCommit(directory), warmer, lastCommit);
        return new Followed(directory, views, new Activity(shared.options.refreshInterval()));
      } catch (IOException | RuntimeException e) {
        IOUtils.closeWhileHandlingException(directory);
        throw e;
      }
    }
  }
}
