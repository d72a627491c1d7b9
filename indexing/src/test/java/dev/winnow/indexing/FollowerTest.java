package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.range;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.rerank.Metric;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.junit.jupiter.api.Test;

final class FollowerTest extends BackupFixture {
  @Test
  void itKeepsUpFetchesOnlyNewFilesAndTakesOver() throws Exception {
    Path copy = fresh();
    Map<String, Object> all;
    MemoryStore reads = store.connect();
    try (Catalog primary = primary(fresh(), store);
        Catalog follower = follower(copy, reads)) {
      VectorCollection docs =
          primary.getOrCreate("docs", new CollectionSpec(256, Metric.COSINE, 1));
      docs.write(range(0, 1000, 256));
      primary.aliases().put("current", "docs");
      docs.setRecall(0.9);
      commit(docs);
      awaitSame(follower, primary);
      long first = reads.bytesGot.get();
      VectorCollection followed = follower.get("current");

      docs.write(List.of(new Change.Delete("0"), range(1000, 1001, 256).getFirst()));
      commit(docs);
      awaitSame(follower, primary);
      assertThat(reads.bytesGot.get() - first).isLessThan(first / 10);
      assertThat(Samples.nearest(followed, Samples.vector(1000, 256))).startsWith("1000");
      await("the notice of searches", docs.handle()::isSearched);
      assertThat(follower.check("docs", false, () -> false).damaged()).isEmpty();

      List<Runnable> changes =
          List.of(
              () -> followed.write(range(0, 1, 256)),
              followed::deleteAll,
              followed::compact,
              () -> followed.setRecall(0.95),
              () -> follower.create("new", FOUR),
              () -> follower.drop("docs"),
              () -> follower.check("docs", true, () -> false),
              () -> follower.aliases().put("other", "docs"),
              () -> follower.aliases().remove("current"));
      assertThat(changes)
          .allSatisfy(
              change ->
                  assertThatThrownBy(change::run).isInstanceOf(StoreException.ReadOnly.class));

      docs.write(range(2000, 2001, 256));
      all = everything(primary);
    }
    try (Catalog next = primary(copy, reads)) {
      assertThat(everything(next)).isEqualTo(all);
    }
  }

  @Test
  void aCollectionThatIsMadeAnewReplacesItsNamesakeAndAnOutageLeavesItServed() throws Exception {
    Path copy = fresh();
    MemoryStore reads = store.connect();
    try (Catalog primary = primary(fresh(), store)) {
      primary.create("doomed", FOUR);
      write(primary.getOrCreate("docs", FOUR), record("old", 1));
      commit(primary.get("docs"));
      try (Catalog follower = follower(copy, reads)) {
        awaitSame(follower, primary);
      }
      reads.setAway(true);
      try (Catalog follower = follower(copy, reads)) {
        primary.drop("doomed");
        primary.drop("docs");
        write(primary.getOrCreate("docs", FOUR), record("new", 2));
        commit(primary.get("docs"));
        assertThat(contents(follower.get("docs"))).containsOnlyKeys("old");
        assertThat(follower.backupStatus().lastError()).contains("the store is away");
        reads.setAway(false);
        awaitSame(follower, primary);
      }
    }
  }

  /** A follower shows commits as they are, with no log to complete them. */
  @Test
  void noCommitHoldsPartOfAReplace() throws Exception {
    try (Catalog catalog = Catalog.open(fresh(), QUIET)) {
      VectorCollection docs = catalog.getOrCreate("docs", FOUR);
      IntFunction<List<Change.Upsert>> records =
          version ->
              IntStream.range(0, 500).mapToObj(i -> record(version + "-" + i, version)).toList();
      docs.write(records.apply(0));
      CompletableFuture<?> replacing =
          CompletableFuture.runAsync(
              () -> {
                for (int version = 1; version <= 15; version++) {
                  docs.replace(
                      filter("{'version': " + (version - 1) + "}"), records.apply(version));
                }
              });
      while (!replacing.isDone()) {
        commit(docs);
        SegmentInfos commit = IndexCommits.readLast(docs.handle().files().index());
        assertThat(
                commit.totalMaxDoc()
                    - commit.asList().stream().mapToInt(SegmentCommitInfo::getDelCount).sum())
            .isEqualTo(500);
      }
      replacing.join();
    }
  }
}
