package dev.winnow.indexing.filter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.winnow.indexing.filter.Key.Mark;
import dev.winnow.indexing.filter.RecordFilter.And;
import dev.winnow.indexing.filter.RecordFilter.AnyElement;
import dev.winnow.indexing.filter.RecordFilter.AnyObject;
import dev.winnow.indexing.filter.RecordFilter.Bound;
import dev.winnow.indexing.filter.RecordFilter.Exists;
import dev.winnow.indexing.filter.RecordFilter.IdIn;
import dev.winnow.indexing.filter.RecordFilter.IdPrefix;
import dev.winnow.indexing.filter.RecordFilter.In;
import dev.winnow.indexing.filter.RecordFilter.Not;
import dev.winnow.indexing.filter.RecordFilter.OnKey;
import dev.winnow.indexing.filter.RecordFilter.Or;
import dev.winnow.indexing.filter.RecordFilter.Prefix;
import dev.winnow.indexing.filter.RecordFilter.Range;
import dev.winnow.indexing.filter.RecordFilter.SingleValued;
import dev.winnow.indexing.filter.RecordFilter.Size;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.apache.lucene.index.IndexReader.CacheKey;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PointValues;
import org.apache.lucene.index.Terms;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates filters on one segment, straight from its postings and points into bit sets. No Lucene
 * query is built, so Lucene's limit on clauses does not apply. For one thread.
 *
 * <p>The index lacks three things: which element of an array a value is in, how a hashed string
 * starts, and the lengths of arrays in records of format 1. So it gives a {@link Verdict}, and the
 * records that this leaves open are read, each once, and decided by a {@link RecordMatcher}. Only
 * records that pass the rest of the filter stay open.
 */
public final class SegmentMatcher {
  private record SegmentKey(CacheKey segment, String key) {}

  /** Keys whose instants are known to be all points in a segment, which is so scanned only once. */
  private static final Cache<SegmentKey, Boolean> ONLY_POINTS =
      Caffeine.newBuilder().maximumSize(1_024).executor(Runnable::run).build();

  private final LeafReader reader;
  private final StoredRecords records;
  private final Runnable checkTimeout;
  private final SegmentTerms terms;

  /** Calls {@code checkTimeout}, which may throw, before each clause and during long ones. */
  public SegmentMatcher(LeafReader reader, StoredRecords records, Runnable checkTimeout)
      throws IOException {
    this.reader = reader;
    this.records = records;
    this.checkTimeout = checkTimeout;
    terms = lookUpIn(Terms.getTerms(reader, MetadataFields.TERMS));
  }

  /** A new set of the matching documents, deleted ones included. */
  public FixedBitSet matches(RecordFilter filter) throws IOException {
    Verdict verdict = verdict(filter);
    FixedBitSet docs = verdict.sure();
    if (!verdict.isExact()) {
      FixedBitSet open = verdict.possible();
      open.andNot(docs);
      records.read(
          reader,
          open,
          (doc, id, metadata) -> {
            if (new RecordMatcher(id, metadata, checkTimeout).matches(filter)) {
              docs.set(doc);
            }
          });
    }
    return docs;
  }

  private Verdict verdict(RecordFilter filter) throws IOException {
    checkTimeout.run();
    return switch (filter) {
      case And(List<RecordFilter> clauses) -> all(clauses, this::verdict);
      case Or(List<RecordFilter> clauses) -> any(clauses, this::verdict);
      case Not(RecordFilter clause) -> verdict(clause).negated();
      case IdIn(TermSet ids) -> Verdict.exactly(ids().docsWithAny(BytesRef.EMPTY_BYTES, ids));
      case IdPrefix(String prefix) ->
          Verdict.exactly(ids().docsWithAnyStartingWith(new BytesRef(prefix)));
      case OnKey condition -> verdict(new Key(condition.key()), condition);
    };
  }

  private Verdict verdict(Key key, OnKey condition) throws IOException {
    return switch (condition) {
      case Exists _ -> Verdict.exactly(marked(key, Mark.EXISTS));
      case SingleValued _ ->
          Verdict.exactly(without(marked(key, Mark.EXISTS), marked(key, Mark.COMPOUND)));
      case In in -> Verdict.exactly(terms.docsWithAny(key.termPrefix(), in.values()));
      case Range range -> Verdict.exactly(range(key, range.lower(), range.upper()));
      case Prefix prefix ->
          Verdict.between(
              terms.docsWithAnyStartingWith(key.term(Value.startOfStrings(prefix.prefix()))),
              withType(key, Value.HASHED_STRING));
      case Size size ->
          Verdict.between(
              terms.docsWith(key.term(Value.ofLength(size.length()))),
              without(marked(key, Mark.COMPOUND), withType(key, Value.LENGTH)));
      case AnyElement any -> anyElement(key, any.condition());
      case AnyObject any ->
          Verdict.between(none(), inArrays(key, necessary(any.condition(), key, true)));
    };
  }

  private Verdict all(List<RecordFilter> clauses, IOFunction<RecordFilter, Verdict> judge)
      throws IOException {
    Verdict all = clauses.isEmpty() ? everything() : judge.apply(clauses.getFirst());
    for (int i = 1; i < clauses.size() && !all.possible().scanIsEmpty(); i++) {
      all.and(judge.apply(clauses.get(i)));
    }
    return all;
  }

  private Verdict any(List<RecordFilter> clauses, IOFunction<RecordFilter, Verdict> judge)
      throws IOException {
    Verdict any = clauses.isEmpty() ? Verdict.exactly(none()) : judge.apply(clauses.getFirst());
    for (int i = 1; i < clauses.size(); i++) {
      any.or(judge.apply(clauses.get(i)));
    }
    return any;
  }

  /** One comparison, or one range, needs no reading where the key has just one flat array. */
  private Verdict anyElement(Key key, RecordFilter condition) throws IOException {
    Verdict byOneValue =
        switch (condition) {
          case Range range -> Verdict.exactly(pointsBetween(key, range.lower(), range.upper()));
          case In _, Prefix _ -> verdict(key, (OnKey) condition);
          default -> Verdict.between(none(), necessary(condition, key, false).possible());
        };
    FixedBitSet flat = without(withType(key, Value.LENGTH), marked(key, Mark.SCATTERED));
    flat.and(byOneValue.sure());
    return Verdict.between(flat, inArrays(key, byOneValue));
  }

  /**
   * What a record must have if one element of its array meets the condition. Only {@link
   * Verdict#possible} has a meaning in the result.
   *
   * @param ofObject whether the condition names the element's keys, or is on the element itself
   */
  private Verdict necessary(RecordFilter condition, Key array, boolean ofObject)
      throws IOException {
    checkTimeout.run();
    return switch (condition) {
      case And and -> all(and.clauses(), clause -> necessary(clause, array, ofObject));
      case Or or -> any(or.clauses(), clause -> necessary(clause, array, ofObject));
      case OnKey on when ofObject -> verdict(array.child(on.key()), on);
      case In _, Prefix _, Range _ -> verdict(array, (OnKey) condition);
      // That one element lacks something, or is an array, says nothing of the record's terms.
      default -> everything();
    };
  }

  private FixedBitSet inArrays(Key key, Verdict verdict) throws IOException {
    FixedBitSet docs = marked(key, Mark.COMPOUND);
    docs.and(verdict.possible());
    return docs;
  }

  private FixedBitSet range(Key key, @Nullable Bound lower, @Nullable Bound upper)
      throws IOException {
    // One pass serves both bounds unless different values of a record could satisfy them.
    if (lower != null && upper != null && terms.has(key.term(Mark.COMPOUND))) {
      FixedBitSet docs = pointsBetween(key, lower, null);
      docs.and(pointsBetween(key, null, upper));
      return docs;
    }
    return pointsBetween(key, lower, upper);
  }

  /** The documents in which one value meets both bounds. */
  private FixedBitSet pointsBetween(Key key, @Nullable Bound lower, @Nullable Bound upper)
      throws IOException {
    Value kind = Objects.requireNonNull(lower == null ? upper : lower).value();
    FixedBitSet docs = none();
    if (upper != null && upper.value().isInstant() != kind.isInstant()) {
      return docs;
    }
    PointsInRange range = new PointsInRange(key, lower, upper, docs);
    PointValues points = reader.getPointValues(MetadataFields.pointField(kind));
    if (points != null) {
      points.intersect(range);
      docs.and(marked(key, Mark.ofPoint(kind)));
    }
    if (kind.isInstant() && !terms.allHave(MetadataFields.ALL_INSTANTS_ARE_POINTS)) {
      docs.or(instantsWithoutPoints(key, range));
    }
    return docs;
  }

  /** Finds the instants that formats 1 and 2 indexed only as strings, among the key's terms. */
  private FixedBitSet instantsWithoutPoints(Key key, PointsInRange range) throws IOException {
    var scanned = new SegmentKey(reader.getCoreCacheHelper().getKey(), key.path());
    if (ONLY_POINTS.getIfPresent(scanned) != null) {
      return none();
    }
    boolean[] found = {false};
    FixedBitSet docs =
        terms.docsWithAnyStartingWith(
            key.term(Value.startOfStrings("")),
            text -> {
              Instant instant =
                  Instants.mayLackPoint(text) ? Instants.parse(text.utf8ToString()) : null;
              found[0] |= instant != null;
              return instant != null && range.contains(key.point(Value.ofInstant(instant)));
            });
    if (!found[0]) {
      ONLY_POINTS.put(scanned, true);
    }
    return docs;
  }

  private FixedBitSet marked(Key key, Mark mark) throws IOException {
    return terms.docsWith(key.term(mark));
  }

  private FixedBitSet withType(Key key, byte letter) throws IOException {
    return terms.docsWithAnyStartingWith(key.term(new byte[] {letter}));
  }

  private SegmentTerms ids() throws IOException {
    return lookUpIn(records.ids(reader));
  }

  private SegmentTerms lookUpIn(Terms field) throws IOException {
    return new SegmentTerms(field, reader.maxDoc(), checkTimeout);
  }

  private static FixedBitSet without(FixedBitSet docs, FixedBitSet excluded) {
    docs.andNot(excluded);
    return docs;
  }

  private Verdict everything() {
    return Verdict.exactly(none()).negated();
  }

  private FixedBitSet none() {
    return new FixedBitSet(reader.maxDoc());
  }
}
