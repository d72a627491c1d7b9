package dev.winnow.loadgen.bench.engine;

import static dev.winnow.loadgen.bench.engine.SegmentBuilder.FIELD;

import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.loadgen.bench.data.IndexShelf;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;

/** Winnow's candidate search and prefetching rescorer, called as the server calls them. */
public final class WinnowIndex implements OpenIndex {
  private static final String ORIGINALS = ".wvo";

  private final Path path;
  private final Executor executor;
  private final MMapDirectory directory;
  private final DirectoryReader reader;
  private final int[] rows;
  private final Prefetcher prefetcher = new Prefetcher();

  WinnowIndex(Path path, Executor executor) throws IOException {
    this.path = path;
    this.executor = executor;
    directory = new MMapDirectory(path);
    reader = DirectoryReader.open(directory);
    rows = SegmentBuilder.rowsByDoc(reader);
  }

  @Override
  public List<Extent> originals() throws IOException {
    List<Extent> extents = new ArrayList<>();
    for (Path file : IndexShelf.files(path)) {
      if (file.toString().endsWith(ORIGINALS)) {
        extents.add(new Extent(file, 0, Files.size(file)));
      }
    }
    return extents;
  }

  @Override
  public List<Variant> variants(String engine) {
    return List.of(
        new Variant(WinnowKind.isInline(engine) ? "inline" : "executor", stages(engine)));
  }

  /** An engine with fresh state, whose two stages can also be run apart. */
  public Stages stages(String engine) {
    return new Stages(engine);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(reader, directory);
  }

  public final class Stages implements Searcher {
    private final IndexSearcher searcher;
    private final Rescorer rescorer;

    private Stages(String engine) {
      searcher = new IndexSearcher(reader, WinnowKind.isInline(engine) ? null : executor);
      rescorer = new Rescorer(prefetcher, WinnowKind.backoff(engine));
    }

    @Override
    public Hits search(float[] query, int k, Setting setting) throws IOException {
      QueryContext context = new QueryContext();
      SearchDepth depth =
          new SearchDepth(Math.min(k, setting.candidates()), setting.candidates(), setting.ef());
      int[] docs =
          new NearestSearch(searcher, FIELD, rescorer)
              .find(new NearestQuery(query, k, depth, null), context)
              .docs();
      int[] found = new int[Math.min(k, docs.length)];
      Arrays.setAll(found, i -> rows[docs[i]]);
      return new Hits(found, context.profile().wastedPages());
    }

    public Shortlist shortlist(float[] query, Setting setting, QueryContext context)
        throws IOException {
      SearchDepth depth = new SearchDepth(setting.candidates(), setting.ef());
      return CandidateSearch.find(reader, FIELD, query, depth, null, context);
    }

    public int[] rescore(Shortlist shortlist, QueryContext context) throws IOException {
      return rescorer.rescore(searcher, FIELD, shortlist, context).docs();
    }
  }
}
