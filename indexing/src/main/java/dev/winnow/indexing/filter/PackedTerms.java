package dev.winnow.indexing.filter;

import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.BytesTermAttribute;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.BytesRefBuilder;

/**
 * One record's metadata terms in a single buffer, from which Lucene reads them. A field for each
 * term would take several times the heap. Terms may repeat, and none is longer than 255 bytes.
 */
final class PackedTerms extends TokenStream {
  private static final int USUAL_BYTES = 256;

  private final BytesTermAttribute attribute = addAttribute(BytesTermAttribute.class);
  private final BytesRefBuilder buffer = new BytesRefBuilder();
  private int position;

  PackedTerms() {
    buffer.grow(USUAL_BYTES);
  }

  void add(BytesRef term) {
    buffer.append((byte) term.length);
    buffer.append(term);
  }

  @Override
  public boolean incrementToken() {
    if (position == buffer.length()) {
      return false;
    }
    clearAttributes();
    int length = Byte.toUnsignedInt(buffer.byteAt(position));
    attribute.setBytesRef(new BytesRef(buffer.bytes(), position + 1, length));
    position += 1 + length;
    return true;
  }

  @Override
  public void reset() {
    position = 0;
  }
}
