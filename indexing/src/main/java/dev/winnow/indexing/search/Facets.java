package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.KeyValues;
import dev.winnow.indexing.filter.MetadataValues;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import org.apache.lucene.index.MultiBits;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.NullNode;

/**
 * Counts a key's values exactly, from the terms that filters use. It finishes one value across all
 * segments before it starts the next, so it holds only the commonest however many there are.
 */
final class Facets {

  /** Roughly what a value takes here and in the reply. Longer strings are charged when read. */
  private static final long VALUE_BYTES = 640;

  /** {@code doc} is one of the records that were counted. */
  private record Tally(Value value, int count, int doc) {}

  private static final Comparator<Tally> COMMONEST_FIRST =
      Comparator.comparingInt(Tally::count).reversed().thenComparing(Tally::value);

  private final ReadContext read;
  private final String key;
  private final int limit;
  private @Nullable PostingsEnum docs;
  private long longStringChars;

  Facets(ReadContext read, String key, int limit) {
    this.read = read;
    this.key = key;
    this.limit = limit;
  }

  List<ValueCount> count(RecordFilter filter) throws IOException {
    read.reserve(read.bitSetBytes() + limit * VALUE_BYTES);
    Bits counted = counted(filter);
    PriorityQueue<Tally> kept = new PriorityQueue<>(COMMONEST_FIRST.reversed());
    KeyValues values = KeyValues.of(read.reader(), key);
    while (values.next() != null) {
      read.step();
      // Values come in the order that breaks ties, so a later one must beat the rarest kept.
      int toBeat = kept.size() < limit ? 0 : kept.element().count();
      Tally tally = values.docFreq() > toBeat ? tally(values, counted) : null;
      if (tally != null && tally.count() > toBeat) {
        kept.add(tally);
        if (kept.size() > limit) {
          kept.remove();
        }
      }
    }
    return withLongStrings(kept.stream().sorted(COMMONEST_FIRST).toList());
  }

  /** The live matches through the whole index, or null if that is every document. */
  private @Nullable Bits counted(RecordFilter filter) throws IOException {
    DocFilter matcher = read.matcher(filter);
    if (matcher == null) {
      return MultiBits.getLiveDocs(read.reader());
    }
    FixedBitSet counted = new FixedBitSet(read.reader().maxDoc());
    LiveMatches.forEach(read.reader(), matcher, counted::set);
    return counted;
  }

  private @Nullable Tally tally(KeyValues values, @Nullable Bits counted) throws IOException {
    docs = values.postings(docs, PostingsEnum.NONE);
    if (counted == null) {
      return new Tally(values.value(), values.docFreq(), docs.nextDoc());
    }
    int count = 0;
    int last = -1;
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      read.step();
      if (counted.get(doc)) {
        count++;
        last = doc;
      }
    }
    return count == 0 ? null : new Tally(values.value(), count, last);
  }

  /** The index has only the hash of a long string, so that is read from a record that has it. */
  private List<ValueCount> withLongStrings(List<Tally> tallies) throws IOException {
    Map<Value, JsonNode> longStrings = new HashMap<>();
    IntStream.Builder holders = IntStream.builder();
    for (Tally tally : tallies) {
      if (tally.value().toJson() == null) {
        longStrings.put(tally.value(), NullNode.getInstance());
        holders.add(tally.doc());
      }
    }
    int[] docs = holders.build().distinct().toArray();
    read.metadata(docs, PrefetchMode.ADAPTIVE, (metadata, _) -> fillIn(longStrings, metadata));
    List<ValueCount> counts = new ArrayList<>();
    for (Tally tally : tallies) {
      JsonNode value =
          Objects.requireNonNullElse(longStrings.get(tally.value()), tally.value().toJson());
      if (value.isNull()) {
        throw new IllegalStateException("the index and the stored metadata disagree on " + key);
      }
      counts.add(new ValueCount(value, tally.count()));
    }
    return counts;
  }

  /** Keeps only the strings that are wanted, so the size of the records' texts does not matter. */
  private void fillIn(Map<Value, JsonNode> longStrings, JsonNode metadata) {
    for (JsonNode value : MetadataValues.at(metadata, key)) {
      if (longStrings.replace(Value.of(value), NullNode.getInstance(), value)) {
        int chars = value.stringValue().length();
        longStringChars += chars;
        if (longStringChars > SearchLimits.MAX_FETCH_BYTES) {
          throw new InvalidInputException(
              "the values hold more than %d characters, the limit for one reply; lower limit"
                  .formatted(SearchLimits.MAX_FETCH_BYTES));
        }
        read.reserve((long) chars * Character.BYTES);
      }
    }
  }
}
