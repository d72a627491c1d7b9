package dev.winnow.indexing.filter;

import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiTerms;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.StringHelper;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the different strings, numbers and booleans that one key has anywhere in an index,
 * in the order of {@link Value}. Deleted records count too. For one thread.
 */
public final class KeyValues {
  private final TermsEnum terms;
  private final BytesRef prefix;
  private boolean started;
  private @Nullable PostingsEnum postings;

  public KeyValues(IndexReader reader, String path) throws IOException {
    Terms all = MultiTerms.getTerms(reader, MetadataFields.TERMS);
    terms = all == null ? TermsEnum.EMPTY : all.iterator();
    prefix = new BytesRef(new Key(path).termPrefix());
  }

  /** Moves on, and returns false once there are no more. */
  public boolean next() throws IOException {
    BytesRef term;
    if (started) {
      term = terms.next();
    } else {
      started = true;
      term = terms.seekCeil(prefix) == TermsEnum.SeekStatus.END ? null : terms.term();
    }
    for (; term != null && StringHelper.startsWith(term, prefix); term = terms.next()) {
      if (Value.isScalar(term.bytes[term.offset + prefix.length])) {
        return true;
      }
    }
    return false;
  }

  public Value value() throws IOException {
    BytesRef term = terms.term();
    return Value.ofBytes(
        Arrays.copyOfRange(term.bytes, term.offset + prefix.length, term.offset + term.length));
  }

  /** How many documents have the value. */
  public int docCount() throws IOException {
    return terms.docFreq();
  }

  /** Those documents, numbered through the whole index. Valid until the next call. */
  public DocIdSetIterator docs() throws IOException {
    postings = terms.postings(postings, PostingsEnum.NONE);
    return postings;
  }
}
