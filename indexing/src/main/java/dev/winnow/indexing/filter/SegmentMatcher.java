package dev.winnow.indexing.filter;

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
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PointValues;
import org.apache.lucene.index.Terms;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates filters on one segment, straight from its postings and points into bit sets. No Lucene
 * query is built, so Lucene's limit on clauses does not apply. For one thread.
 *
 * <p>The index lacks four things: the order of a text's words, which element of an array a value is
 * in, how a hashed string starts, and the lengths of arrays in records of format 1. So matching has
 * two phases, as in Lucene. The index gives an {@link Approximation}, and a {@link RecordMatcher}
 * confirms its uncertain documents, reading each once. Documents that fail the rest of the filter
 * are never read.
 */
public final class SegmentMatcher {
  /** The filter cache's key for the documents with an instant that is indexed only as a string. */
  private record LackingPoints(String key) {}

  private final LeafReader reader;
  private final StoredRecords records;
  private final Runnable yieldOrAbort;
  private final SegmentTerms terms;
  private final TextConditions texts;

  /**
   * Calls {@code yieldOrAbort}, which may wait or throw, before each clause and during long ones.
   */
  public SegmentMatcher(LeafReader reader, StoredRecords records, Runnable yieldOrAbort)
      throws IOException {
    this.reader = reader;
    this.records = records;
    this.yieldOrAbort = yieldOrAbort;
    terms = lookUpIn(Terms.getTerms(reader, MetadataFields.TERMS));
    texts = new TextConditions(records.settings().analyzer(), records.settings().analyzerVersion());
  }

  /** A new set of the matching documents, deleted ones included. */
  public FixedBitSet matches(RecordFilter filter) throws IOException {
    checkWords(filter);
    Approximation approximation = approximate(filter);
    FixedBitSet docs = approximation.certain();
    if (!approximation.isExact()) {
      FixedBitSet open = approximation.possible();
      open.andNot(docs);
      records.read(
          reader,
          open,
          (doc, id, text, metadata) -> {
            Predicate<RecordFilter.Text> hasText = on -> texts.holds(on, text.get(), yieldOrAbort);
            if (new RecordMatcher(id, hasText, metadata, false, yieldOrAbort).matches(filter)) {
              docs.set(doc);
            }
          });
    }
    return docs;
  }

  /**
   * Refuses a condition without words wherever it stands. Evaluation skips clauses by what the
   * whole segment holds, so a refusal from there would tell a token about other tenants' records.
   */
  private void checkWords(Object part) {
    if (part instanceof RecordFilter.Text text) {
      texts.words(text);
    } else if (part instanceof RecordFilter filter) {
      FilterParts.of(filter).forEach(this::checkWords);
    }
  }

  private Approximation approximate(RecordFilter filter) throws IOException {
    yieldOrAbort.run();
    return switch (filter) {
      case And(List<RecordFilter> clauses) -> all(clauses, this::approximate);
      case Or(List<RecordFilter> clauses) -> any(clauses, this::approximate);
      case Not(RecordFilter clause) -> approximate(clause).negated();
      case IdIn(TermSet ids) -> Approximation.exactly(ids().docsWithAny(BytesRef.EMPTY_BYTES, ids));
      case IdPrefix(String prefix) ->
          Approximation.exactly(ids().docsWithAnyStartingWith(new BytesRef(prefix)));
      case RecordFilter.Text text -> withWords(text);
      case OnKey condition -> approximate(new Key(condition.key()), condition);
    };
  }

  private Approximation withWords(RecordFilter.Text condition) throws IOException {
    List<List<String>> words = texts.words(condition);
    SegmentTerms index = lookUpIn(records.words(reader));
    if (condition.match() == RecordFilter.Text.Match.ANY || words.size() == 1) {
      return Approximation.exactly(withAny(index, words.stream().flatMap(List::stream).toList()));
    }
    FixedBitSet docs = withAny(index, words.getFirst());
    for (int i = 1; i < words.size() && !docs.scanIsEmpty(); i++) {
      yieldOrAbort.run();
      docs.and(withAny(index, words.get(i)));
    }
    return condition.match() == RecordFilter.Text.Match.ALL
        ? Approximation.exactly(docs)
        : Approximation.between(none(), docs);
  }

  private static FixedBitSet withAny(SegmentTerms index, List<String> terms) throws IOException {
    List<byte[]> utf8 = terms.stream().map(term -> term.getBytes(StandardCharsets.UTF_8)).toList();
    return index.docsWithAny(BytesRef.EMPTY_BYTES, new TermSet(utf8));
  }

  private Approximation approximate(Key key, OnKey condition) throws IOException {
    return switch (condition) {
      case Exists _ -> Approximation.exactly(marked(key, Mark.EXISTS));
      case SingleValued _ ->
          Approximation.exactly(without(marked(key, Mark.EXISTS), marked(key, Mark.COMPOUND)));
      case In in -> Approximation.exactly(terms.docsWithAny(key.termPrefix(), in.values()));
      case Range range -> Approximation.exactly(range(key, range.lower(), range.upper()));
      case Prefix prefix ->
          Approximation.between(
              terms.docsWithAnyStartingWith(key.term(Value.startOfStrings(prefix.prefix()))),
              withType(key, Value.HASHED_STRING));
      case Size size ->
          Approximation.between(
              terms.docsWith(key.term(Value.ofLength(size.length()))),
              without(marked(key, Mark.COMPOUND), withType(key, Value.LENGTH)));
      case AnyElement any -> anyElement(key, any.condition());
      case AnyObject any ->
          Approximation.between(none(), inArrays(key, necessary(any.condition(), key, true)));
    };
  }

  private Approximation all(
      List<RecordFilter> clauses, IOFunction<RecordFilter, Approximation> evaluate)
      throws IOException {
    Approximation all = clauses.isEmpty() ? everything() : evaluate.apply(clauses.getFirst());
    for (int i = 1; i < clauses.size() && !all.possible().scanIsEmpty(); i++) {
      all.and(evaluate.apply(clauses.get(i)));
    }
    return all;
  }

  private Approximation any(
      List<RecordFilter> clauses, IOFunction<RecordFilter, Approximation> evaluate)
      throws IOException {
    Approximation any =
        clauses.isEmpty() ? Approximation.exactly(none()) : evaluate.apply(clauses.getFirst());
    for (int i = 1; i < clauses.size(); i++) {
      any.or(evaluate.apply(clauses.get(i)));
    }
    return any;
  }

  /** One comparison, or one range, needs no reading where the key has just one flat array. */
  private Approximation anyElement(Key key, RecordFilter condition) throws IOException {
    Approximation byOneValue =
        switch (condition) {
          case Range range ->
              Approximation.exactly(pointsBetween(key, range.lower(), range.upper()));
          case In _, Prefix _ -> approximate(key, (OnKey) condition);
          default -> Approximation.between(none(), necessary(condition, key, false).possible());
        };
    FixedBitSet flat = without(withType(key, Value.LENGTH), marked(key, Mark.SCATTERED));
    flat.and(byOneValue.certain());
    return Approximation.between(flat, inArrays(key, byOneValue));
  }

  /**
   * What a record must have if one element of its array meets the condition. Only {@link
   * Approximation#possible} has a meaning in the result.
   *
   * @param ofObject whether the condition names the element's keys, or is on the element itself
   */
  private Approximation necessary(RecordFilter condition, Key array, boolean ofObject)
      throws IOException {
    yieldOrAbort.run();
    return switch (condition) {
      case And and -> all(and.clauses(), clause -> necessary(clause, array, ofObject));
      case Or or -> any(or.clauses(), clause -> necessary(clause, array, ofObject));
      case OnKey on when ofObject -> approximate(array.child(on.key()), on);
      case In _, Prefix _, Range _ -> approximate(array, (OnKey) condition);
      // That one element lacks something, or is an array, says nothing of the record's terms.
      default -> everything();
    };
  }

  private FixedBitSet inArrays(Key key, Approximation approximation) throws IOException {
    FixedBitSet docs = marked(key, Mark.COMPOUND);
    docs.and(approximation.possible());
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
      // The key's strings are gone through just once if none of them is such an instant.
      IOSupplier<FixedBitSet> all = () -> instantsWithoutPoints(key, _ -> true);
      var question = new LackingPoints(key.path());
      if (!FilterCache.shared().derived(reader, question, FixedBitSet.class, all).scanIsEmpty()) {
        docs.or(instantsWithoutPoints(key, range::contains));
      }
    }
    return docs;
  }

  /** Finds the instants that formats 1 and 2 indexed only as strings, among the key's terms. */
  private FixedBitSet instantsWithoutPoints(Key key, Predicate<byte[]> wanted) throws IOException {
    FixedBitSet docs = none();
    terms.visitInstantsWithoutPoints(
        key,
        (point, doc) -> {
          if (wanted.test(point)) {
            docs.set(doc);
          }
        });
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
    return new SegmentTerms(field, reader.maxDoc(), yieldOrAbort);
  }

  private static FixedBitSet without(FixedBitSet docs, FixedBitSet excluded) {
    docs.andNot(excluded);
    return docs;
  }

  private Approximation everything() {
    return Approximation.exactly(none()).negated();
  }

  private FixedBitSet none() {
    return new FixedBitSet(reader.maxDoc());
  }
}
