package dev.winnow.indexing.filter;

import java.io.IOException;
import java.time.Instant;
import java.util.function.ObjIntConsumer;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.index.TermsEnum.SeekStatus;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.BytesRefBuilder;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.StringHelper;
import org.jspecify.annotations.Nullable;

/** Finds the documents that have certain terms of one field, as new bit sets. For one thread. */
final class SegmentTerms {
  private static final int TERMS_BETWEEN_YIELDS = 1_024;

  private final TermsEnum terms;
  private final int docCount;
  private final int maxDoc;
  private final Runnable yieldOrAbort;
  private @Nullable PostingsEnum postings;
  private int termsVisited;

  SegmentTerms(Terms field, int maxDoc, Runnable yieldOrAbort) throws IOException {
    terms = field.iterator();
    docCount = field.getDocCount();
    this.maxDoc = maxDoc;
    this.yieldOrAbort = yieldOrAbort;
  }

  boolean has(BytesRef term) throws IOException {
    return terms.seekExact(term);
  }

  FixedBitSet docsWith(BytesRef term) throws IOException {
    FixedBitSet docs = new FixedBitSet(maxDoc);
    if (terms.seekExact(term)) {
      addCurrent(docs);
    }
    return docs;
  }

  /** Whether every document that has the field has the term. */
  boolean allHave(BytesRef term) throws IOException {
    return docCount == (has(term) ? terms.docFreq() : 0);
  }

  FixedBitSet docsWithAnyStartingWith(BytesRef prefix) throws IOException {
    FixedBitSet docs = new FixedBitSet(maxDoc);
    BytesRef term = seek(prefix);
    for (; term != null && StringHelper.startsWith(term, prefix); term = terms.next()) {
      countTerm();
      addCurrent(docs);
    }
    return docs;
  }

  /** Passes on as points the key's instants that formats 1 and 2 may have indexed as strings. */
  void visitInstantsWithoutPoints(Key key, ObjIntConsumer<byte[]> visitor) throws IOException {
    BytesRef prefix = key.term(Value.startOfStrings(""));
    BytesRef term = seek(prefix);
    for (; term != null && StringHelper.startsWith(term, prefix); term = terms.next()) {
      countTerm();
      var text = new BytesRef(term.bytes, term.offset + prefix.length, term.length - prefix.length);
      Instant instant = Instants.mayLackPoint(text) ? Instants.parse(text.utf8ToString()) : null;
      if (instant != null) {
        byte[] point = key.point(Value.ofInstant(instant));
        postings = terms.postings(postings, PostingsEnum.NONE);
        while (postings.nextDoc() != PostingsEnum.NO_MORE_DOCS) {
          visitor.accept(point, postings.docID());
        }
      }
    }
  }

  private @Nullable BytesRef seek(BytesRef prefix) throws IOException {
    return terms.seekCeil(prefix) == SeekStatus.END ? null : terms.term();
  }

  /**
   * The documents with a term that is the prefix and one of the endings. The two sorted lists skip
   * ahead in turn, so a long list costs little in a small segment.
   */
  FixedBitSet docsWithAny(byte[] prefix, TermSet endings) throws IOException {
    FixedBitSet docs = new FixedBitSet(maxDoc);
    BytesRef start = new BytesRef(prefix);
    BytesRefBuilder wanted = new BytesRefBuilder();
    int next = 0;
    while (next < endings.size()) {
      countTerm();
      wanted.copyBytes(start);
      wanted.append(endings.get(next));
      SeekStatus status = terms.seekCeil(wanted.get());
      if (status == SeekStatus.FOUND) {
        addCurrent(docs);
        next++;
      } else if (status == SeekStatus.NOT_FOUND && StringHelper.startsWith(terms.term(), start)) {
        BytesRef term = terms.term();
        next =
            endings.ceiling(
                new BytesRef(term.bytes, term.offset + start.length, term.length - start.length));
      } else {
        break;
      }
    }
    return docs;
  }

  private void addCurrent(FixedBitSet docs) throws IOException {
    if (terms.docFreq() == maxDoc) {
      docs.set(0, maxDoc);
    } else {
      postings = terms.postings(postings, PostingsEnum.NONE);
      docs.or(postings);
    }
  }

  private void countTerm() {
    if (++termsVisited % TERMS_BETWEEN_YIELDS == 0) {
      yieldOrAbort.run();
    }
  }
}
