package dev.winnow.rerank.recall;

import dev.winnow.rerank.internal.graph.GraphBuilder;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiBits;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.util.Bits;

/**
 * Draws stored documents to stand in for queries. It prefers those that were {@linkplain
 * GraphBuilder#isHeldOut held out} of their graph, which are as hard as new queries once they are
 * hidden. Any other is harder, so a small index errs on the safe side. For one thread.
 */
public final class StandIns {
  /** After this many draws the held-out documents have most likely run out. */
  private static final int PATIENCE = 200;

  private final SplittableRandom random;
  private final Set<Integer> drawn = new HashSet<>();

  public StandIns(long seed) {
    random = new SplittableRandom(seed);
  }

  /** A live document, of which there is at least one. It repeats only when few others are left. */
  public int next(IndexReader reader) {
    Bits live = MultiBits.getLiveDocs(reader);
    int draws = 0;
    while (true) {
      int doc = random.nextInt(reader.maxDoc());
      if (live != null && !live.get(doc)) {
        continue;
      }
      int base = reader.leaves().get(ReaderUtil.subIndex(doc, reader.leaves())).docBase;
      boolean suits = ++draws > PATIENCE || GraphBuilder.isHeldOut(doc - base);
      if (suits && (drawn.add(doc) || draws > 2 * PATIENCE)) {
        return doc;
      }
    }
  }
}
