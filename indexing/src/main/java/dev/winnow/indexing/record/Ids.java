package dev.winnow.indexing.record;

import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.UnicodeUtil;
import org.jspecify.annotations.Nullable;

/** From ids to documents and back, in one view of the index. For one thread. */
public final class Ids {
  private final List<LeafReaderContext> leaves;
  private final LeafColumns column;
  private final @Nullable TermsEnum[] dictionaries;

  public Ids(IndexReader reader) {
    leaves = reader.leaves();
    column = new LeafColumns(reader, DocumentLayout.ID);
    dictionaries = new TermsEnum[leaves.size()];
  }

  /** A document's id in UTF-8. */
  public BytesRef of(int doc) throws IOException {
    return column.get(doc);
  }

  /** The length of {@link #of}. */
  public int length(int doc) throws IOException {
    return column.length(doc);
  }

  /** A segment's ids in UTF-8 order, with those of deleted records. */
  public static TermsEnum sorted(LeafReader segment) throws IOException {
    return Terms.getTerms(segment, DocumentLayout.ID).iterator();
  }

  /** The live document with this id, or -1. */
  public int find(String id) throws IOException {
    // Encoding would turn half a surrogate pair into U+FFFD, which may be another record's id.
    if (!UnicodeUtil.validUTF16String(id)) {
      return -1;
    }
    BytesRef term = new BytesRef(id);
    for (LeafReaderContext leaf : leaves) {
      TermsEnum dictionary = dictionary(leaf);
      if (!dictionary.seekExact(term)) {
        continue;
      }
      Bits live = leaf.reader().getLiveDocs();
      PostingsEnum docs = dictionary.postings(null, PostingsEnum.NONE);
      for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
        if (live == null || live.get(doc)) {
          return leaf.docBase + doc;
        }
      }
    }
    return -1;
  }

  private TermsEnum dictionary(LeafReaderContext leaf) throws IOException {
    TermsEnum dictionary = dictionaries[leaf.ord];
    if (dictionary == null) {
      dictionary = sorted(leaf.reader());
      dictionaries[leaf.ord] = dictionary;
    }
    return dictionary;
  }
}
