package dev.winnow.indexing.filter;

import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.index.FilteredTermsEnum;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiTerms;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.StringHelper;

/**
 * The terms of the different strings, numbers and booleans that one key has anywhere in an index,
 * in the order of {@link Value}. Deleted records count too. For one thread.
 */
public final class KeyValues extends FilteredTermsEnum {
  private final BytesRef prefix;

  private KeyValues(TermsEnum terms, BytesRef prefix) {
    super(terms);
    this.prefix = prefix;
    setInitialSeekTerm(prefix);
  }

  public static KeyValues of(IndexReader reader, String path) throws IOException {
    Terms all = MultiTerms.getTerms(reader, MetadataFields.TERMS);
    TermsEnum terms = all == null ? TermsEnum.EMPTY : all.iterator();
    return new KeyValues(terms, new BytesRef(new Key(path).termPrefix()));
  }

  @Override
  protected AcceptStatus accept(BytesRef term) {
    if (!StringHelper.startsWith(term, prefix)) {
      return AcceptStatus.END;
    }
    return Value.isScalar(term.bytes[term.offset + prefix.length])
        ? AcceptStatus.YES
        : AcceptStatus.NO;
  }

  public Value value() throws IOException {
    BytesRef term = term();
    return Value.ofBytes(
        Arrays.copyOfRange(term.bytes, term.offset + prefix.length, term.offset + term.length));
  }
}
