package dev.winnow.rerank.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Offsets past 2 GiB, across the boundaries of Lucene's mappings. */
@Tag("slow")
class LargeFileIT {
  private static final int DIMENSIONS = 4000;
  private static final int COUNT = 136_000;

  @Test
  void vectorsBeyondTwoGibibytesAreFoundAndReadBack(@TempDir Path path) throws IOException {
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setCodec(TestIndex.codec(new Winnow1VectorsFormat(1, 4, 8, Integer.MAX_VALUE)))
            .setRAMBufferSizeMB(128)
            .setUseCompoundFile(false)
            .setMergePolicy(new LogDocMergePolicy());
    config.getMergePolicy().setNoCFSRatio(0);
    ((LogDocMergePolicy) config.getMergePolicy()).setMergeFactor(100);
    try (Directory directory = new MMapDirectory(path, 1 << 30);
        IndexWriter writer = new IndexWriter(new NoSync(directory), config)) {
      for (int id = 0; id < COUNT; id++) {
        writer.addDocument(List.of(new KnnFloatVectorField("v", vector(id))));
      }
      writer.forceMerge(1);
      try (DirectoryReader reader = DirectoryReader.open(writer)) {
        assertThat(VectorFootprint.of(reader, "v").originalBytes()).isGreaterThan(1L << 31);
        IndexSearcher searcher = new IndexSearcher(reader);
        Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.always());
        int straddling = (int) (((1L << 31) - 4096) / (DIMENSIONS * Float.BYTES));
        Originals originals =
            SegmentVectors.of(reader.leaves().getFirst().reader(), "v").newOriginals();
        for (int slot : new int[] {0, straddling, straddling + 1, COUNT - 1}) {
          int id = originals.doc(slot);
          QueryContext context = new QueryContext();
          Shortlist shortlist =
              CandidateSearch.find(
                  reader, "v", vector(id), new SearchDepth(5, 5, 5), null, context);
          ScoredDocs scored = rescorer.rescore(searcher, "v", shortlist, context);
          assertThat(scored.docs()[0]).isEqualTo(id);
          assertThat(scored.scores()[0]).isZero();
          assertThat(rescorer.readVerified(searcher, "v", new int[] {id}, context)[0])
              .isEqualTo(vector(id));
        }
      }
    }
  }

  private static float[] vector(int id) {
    SplittableRandom random = new SplittableRandom(id);
    float[] vector = new float[DIMENSIONS];
    for (int i = 0; i < 64; i++) {
      vector[random.nextInt(DIMENSIONS)] = random.nextFloat();
    }
    return vector;
  }

  private static final class NoSync extends FilterDirectory {
    NoSync(Directory directory) {
      super(directory);
    }

    @Override
    public void sync(Collection<String> names) {}
  }
}
