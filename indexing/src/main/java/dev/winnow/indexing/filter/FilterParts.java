package dev.winnow.indexing.filter;

import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.lucene.util.BytesRef;

/** Sees any filter as a list of parts, for the walks that treat all kinds alike. */
final class FilterParts {
  /** A record and its list, or its strings' headers, or its bounds. */
  private static final int OBJECT_BYTES = 192;

  private FilterParts() {}

  /** Filters, sets of terms, and small values whose strings tell them apart. */
  static List<?> of(RecordFilter filter) {
    return switch (filter) {
      case RecordFilter.And and -> and.clauses();
      case RecordFilter.Or or -> or.clauses();
      case RecordFilter.Not not -> List.of(not.clause());
      case RecordFilter.IdIn in -> List.of(in.ids());
      case RecordFilter.IdPrefix id -> List.of(id.prefix());
      case RecordFilter.Text(var match, var words) -> List.of(match, words);
      case RecordFilter.Exists(var key) -> List.of(key);
      case RecordFilter.SingleValued(var key) -> List.of(key);
      case RecordFilter.In(var key, var values) -> List.of(key, values);
      case RecordFilter.Prefix(var key, var prefix) -> List.of(key, prefix);
      case RecordFilter.Size(var key, var length) -> List.of(key, length);
      case RecordFilter.AnyElement(var key, var condition) -> List.of(key, condition);
      case RecordFilter.AnyObject(var key, var condition) -> List.of(key, condition);
      case RecordFilter.Range(var key, var lower, var upper) ->
          List.of(key, Optional.ofNullable(lower), Optional.ofNullable(upper));
    };
  }

  static long heapBytes(Object part) {
    return switch (part) {
      case RecordFilter filter ->
          OBJECT_BYTES + of(filter).stream().mapToLong(FilterParts::heapBytes).sum();
      case TermSet terms -> terms.heapBytes();
      case String string -> 2L * string.length();
      default -> 0;
    };
  }

  /**
   * A filter's SHA-256, by which the cache knows it without holding its lists. Every part is hashed
   * behind its type or its length, so only equal filters give the same bytes.
   */
  static BytesRef digest(RecordFilter filter) {
    MessageDigest hash = Key.sha256();
    add(filter, hash);
    return new BytesRef(hash.digest());
  }

  private static void add(Object part, MessageDigest hash) {
    switch (part) {
      case RecordFilter filter -> {
        List<?> parts = of(filter);
        add(filter.getClass().getSimpleName() + parts.size(), hash);
        parts.forEach(each -> add(each, hash));
      }
      case TermSet terms -> {
        add(terms.size(), hash);
        IntStream.range(0, terms.size()).forEach(i -> add(terms.get(i), hash));
      }
      case BytesRef bytes -> {
        for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
          hash.update((byte) (bytes.length >>> shift));
        }
        hash.update(bytes.bytes, bytes.offset, bytes.length);
      }
      default -> add(new BytesRef(part.toString()), hash);
    }
  }
}
