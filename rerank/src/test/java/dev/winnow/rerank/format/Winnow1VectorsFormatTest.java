package dev.winnow.rerank.format;

import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.apache.lucene.codecs.Codec;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.tests.index.BaseKnnVectorsFormatTestCase;
import org.apache.lucene.tests.util.TestUtil;

/** Lucene's own suite for vector formats, with random bits and with and without graphs. */
public class Winnow1VectorsFormatTest extends BaseKnnVectorsFormatTestCase {
  private KnnVectorsFormat format;

  @Override
  protected Codec getCodec() {
    if (format == null) {
      format =
          new Winnow1VectorsFormat(1 << random().nextInt(3), 16, 100, random().nextInt(3) * 20);
    }
    return TestUtil.alwaysKnnVectorsFormat(format);
  }

  /**
   * A merge numbers the vectors by where they lay, so merging twice gives other cells and links.
   * Those take as many bytes as they need, and so the size of their files is not stable.
   */
  @Override
  protected Collection<String> excludedExtensionsFromByteCounts() {
    Set<String> excluded = new HashSet<>(super.excludedExtensionsFromByteCounts());
    excluded.addAll(Set.of("wvi", "wvm"));
    return excluded;
  }

  /** The originals are never dropped, so the cases for formats that do so are skipped. */
  @Override
  protected boolean supportsFloatVectorFallback() {
    return false;
  }
}
