package dev.winnow.indexing.write;

import dev.winnow.indexing.record.ExportIntegrity;
import java.io.IOException;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;

/**
 * Verifies the indexes that a change by filter trusts, once for each open segment, so that a stream
 * of small changes reads only the segments that are new. Thread-safe.
 */
final class VerifiedSegments {
  private final Set<IndexReader.CacheKey> verified = Collections.newSetFromMap(new WeakHashMap<>());

  /**
   * Returns the number of segments that it had to read.
   *
   * @throws CorruptIndexException if a file fails its checksum
   */
  synchronized int verify(IndexReader view) throws IOException {
    int read = 0;
    for (LeafReaderContext leaf : view.leaves()) {
      IndexReader.CacheKey segment = leaf.reader().getCoreCacheHelper().getKey();
      if (!verified.contains(segment)) {
        ExportIntegrity.verifyIndexes(leaf.reader());
        verified.add(segment);
        read++;
      }
    }
    return read;
  }
}
