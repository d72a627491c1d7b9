package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.Key.Mark;
import dev.winnow.indexing.filter.RecordFilter.And;
import dev.winnow.indexing.filter.RecordFilter.Bound;
import dev.winnow.indexing.filter.RecordFilter.Exists;
import dev.winnow.indexing.filter.RecordFilter.In;
import dev.winnow.indexing.filter.RecordFilter.Not;
import dev.winnow.indexing.filter.RecordFilter.Or;
import dev.winnow.indexing.filter.RecordFilter.Range;
import dev.winnow.indexing.filter.RecordFilter.SingleValued;
import java.io.IOException;
import java.util.Objects;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PointValues;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates filters on one segment, straight from its postings and points into bit sets. No Lucene
 * query is built, so Lucene's limit on clauses does not apply. For one thread.
 */
public final class SegmentMatcher {
  private final LeafReader reader;
  private final Runnable checkTimeout;
  private final TermsEnum terms;
  private @Nullable PostingsEnum postings;

  /** Calls {@code checkTimeout}, which may throw, before each clause. */
  public SegmentMatcher(LeafReader reader, Runnable checkTimeout) throws IOException {
    this.reader = reader;
    this.checkTimeout = checkTimeout;
    Terms all = reader.terms(MetadataFields.TERMS);
    terms = all == null ? TermsEnum.EMPTY : all.iterator();
  }

  /** A new set of the matching documents, deleted ones included. */
  public FixedBitSet matches(RecordFilter filter) throws IOException {
    checkTimeout.run();
    return switch (filter) {
      case And and -> all(and);
      case Or or -> any(or);
      case Not(RecordFilter clause) -> {
        FixedBitSet docs = matches(clause);
        docs.flip(0, docs.length());
        yield docs;
      }
      case Exists(String key) -> marked(new Key(key), Mark.EXISTS);
      case SingleValued(String path) -> {
        Key key = new Key(path);
        FixedBitSet docs = marked(key, Mark.EXISTS);
        docs.andNot(marked(key, Mark.COMPOUND));
        yield docs;
      }
      case In in -> oneOf(in);
      case Range(String key, Bound lower, Bound upper) -> range(new Key(key), lower, upper);
    };
  }

  private FixedBitSet all(And and) throws IOException {
    FixedBitSet docs = none();
    docs.set(0, docs.length());
    for (RecordFilter clause : and.clauses()) {
      docs.and(matches(clause));
      if (docs.scanIsEmpty()) {
        break;
      }
    }
    return docs;
  }

  private FixedBitSet any(Or or) throws IOException {
    FixedBitSet docs = none();
    for (RecordFilter clause : or.clauses()) {
      docs.or(matches(clause));
    }
    return docs;
  }

  private FixedBitSet oneOf(In in) throws IOException {
    Key key = new Key(in.key());
    FixedBitSet docs = none();
    for (Value value : in.values()) {
      add(key.term(value), docs);
    }
    return docs;
  }

  private FixedBitSet range(Key key, @Nullable Bound lower, @Nullable Bound upper)
      throws IOException {
    // One pass serves both bounds unless different values of a record could satisfy them.
    if (lower != null
        && upper != null
        && (lower.value().isInstant() != upper.value().isInstant()
            || terms.seekExact(key.term(Mark.COMPOUND)))) {
      FixedBitSet docs = range(key, lower, null);
      docs.and(range(key, null, upper));
      return docs;
    }
    Value kind = Objects.requireNonNull(lower == null ? upper : lower).value();
    FixedBitSet docs = none();
    PointValues points = reader.getPointValues(MetadataFields.pointField(kind));
    if (points != null) {
      points.intersect(new PointsInRange(key, lower, upper, docs));
      docs.and(marked(key, Mark.ofPoint(kind)));
    }
    return docs;
  }

  private FixedBitSet marked(Key key, Mark mark) throws IOException {
    FixedBitSet docs = none();
    add(key.term(mark), docs);
    return docs;
  }

  private void add(BytesRef term, FixedBitSet docs) throws IOException {
    if (!terms.seekExact(term)) {
      return;
    }
    if (terms.docFreq() == docs.length()) {
      docs.set(0, docs.length());
    } else {
      postings = terms.postings(postings, PostingsEnum.NONE);
      docs.or(postings);
    }
  }

  private FixedBitSet none() {
    return new FixedBitSet(reader.maxDoc());
  }
}
