package dev.winnow.indexing.write;

import dev.winnow.indexing.store.LogEntry;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ReferenceManager;
import org.apache.lucene.store.AlreadyClosedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes point-in-time views of a collection, and knows which changes the current one lacks.
 * Acquiring a view takes no lock, and a view outlives the session that it came from, so searches
 * are untouched by whatever happens to writes.
 */
public final class SearcherPublisher extends ReferenceManager<IndexSearcher> {
  /** Bounds the heap for ids between refreshes. Past it, the next lookup costs a refresh. */
  public static final int MAX_UNSEEN_IDS = 16_384;

  private static final Logger LOG = LoggerFactory.getLogger(SearcherPublisher.class);

  private final @Nullable Executor executor;

  /** For each id changed since the current view was opened, the last group that changed it. */
  private final Map<String, Long> unseen = new ConcurrentHashMap<>();

  /** Groups of changes, counted. Written under the write lock. */
  private final AtomicLong appliedGroups = new AtomicLong();

  /** Held while a new view is opened, and while a group that must not be split is applied. */
  private final Object cut = new Object();

  private volatile long lastUntrackedGroup;
  private volatile IndexSession session;

  /** Written under the refresh lock. */
  private volatile long visibleGroups;

  private long groupsAtRefresh;
  private IndexSession viewSession;

  SearcherPublisher(IndexSession session, @Nullable Executor executor) throws IOException {
    this.session = session;
    this.viewSession = session;
    this.executor = executor;
    current = new IndexSearcher(session.openReader(), executor);
  }

  /** Takes later views from a new session, which has all that the log has. Under the write lock. */
  void follow(IndexSession session) {
    this.session = session;
    applied();
  }

  /** Notes an entry of the group being applied. Under the write lock. */
  void changing(LogEntry entry) {
    switch (entry) {
      case LogEntry.Put put -> changing(put.id());
      case LogEntry.Remove remove -> changing(remove.id());
      default -> changingAny();
    }
  }

  private void changing(String id) {
    if (unseen.size() < MAX_UNSEEN_IDS) {
      unseen.put(id, appliedGroups.get() + 1);
    } else {
      changingAny();
    }
  }

  /** Notes that the group being applied may change any id. Under the write lock. */
  void changingAny() {
    lastUntrackedGroup = appliedGroups.get() + 1;
  }

  /** Ends the group, whether or not the index took it. Under the write lock. */
  void applied() {
    appliedGroups.incrementAndGet();
  }

  long appliedGroups() {
    return appliedGroups.get();
  }

  /** Whether the current view has every change that has returned. */
  boolean isCurrent() {
    return visibleGroups >= appliedGroups.get();
  }

  /** Whether the current view has the last change to this id. Under the write lock. */
  boolean shows(String id) {
    return visibleGroups >= lastUntrackedGroup && !unseen.containsKey(id);
  }

  /** Applies a group so that every view has all of it or none. Under the write lock. */
  void betweenRefreshes(Runnable apply) {
    synchronized (cut) {
      apply.run();
    }
  }

  @Override
  protected @Nullable IndexSearcher refreshIfNeeded(IndexSearcher old) throws IOException {
    synchronized (cut) {
      return reopen(old);
    }
  }

  private @Nullable IndexSearcher reopen(IndexSearcher old) throws IOException {
    // In this order: a session that missed a group has failed by the time that group is counted.
    long groups = appliedGroups.get();
    IndexSession source = session;
    if (!source.isHealthy()) {
      throw new AlreadyClosedException("the index writer has stopped", source.failure());
    }
    DirectoryReader reader;
    try {
      reader =
          source.equals(viewSession)
              ? DirectoryReader.openIfChanged((DirectoryReader) old.getIndexReader())
              : source.openReader();
    } catch (IOException | RuntimeException e) {
      source.fail(e);
      throw e;
    }
    viewSession = source;
    groupsAtRefresh = groups;
    return reader == null ? null : new IndexSearcher(source.counted(reader), executor);
  }

  @Override
  protected void afterMaybeRefresh() {
    long groups = groupsAtRefresh;
    if (groups > visibleGroups) {
      visibleGroups = groups;
      unseen.values().removeIf(group -> group <= groups);
    }
  }

  @Override
  protected void decRef(IndexSearcher searcher) {
    release(searcher.getIndexReader());
  }

  private static void release(IndexReader reader) {
    try {
      reader.decRef();
    } catch (IOException e) {
      // Thrown from a refresh, this would also close the view that has just been published.
      LOG.warn("Could not clean up after an old view", e);
    }
  }

  /**
   * Releases a view without making a search wait: the last user of an old view would otherwise be
   * the one to unmap and delete its segments, under the index writer's lock.
   */
  public static void releaseQuickly(IndexSearcher searcher) {
    IndexReader reader = searcher.getIndexReader();
    if (reader.getRefCount() == 1) {
      Thread.ofPlatform().daemon().name("winnow-release").start(() -> release(reader));
    } else {
      release(reader);
    }
  }

  @Override
  protected boolean tryIncRef(IndexSearcher searcher) {
    return searcher.getIndexReader().tryIncRef();
  }

  @Override
  protected int getRefCount(IndexSearcher searcher) {
    return searcher.getIndexReader().getRefCount();
  }
}
