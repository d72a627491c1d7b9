package dev.winnow.indexing.filter;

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
import java.security.MessageDigest;
import java.util.List;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * A filter's SHA-256, by which the cache knows it without holding its lists. Every part is hashed
 * behind its type or its length, so only equal filters give the same bytes.
 */
final class FilterDigest {
  private final MessageDigest hash = Key.sha256();

  private FilterDigest() {}

  static BytesRef of(RecordFilter filter) {
    FilterDigest digest = new FilterDigest();
    digest.add(filter);
    return new BytesRef(digest.hash.digest());
  }

  private void add(RecordFilter filter) {
    add(filter.getClass().getName());
    if (filter instanceof OnKey condition) {
      add(condition.key());
    }
    switch (filter) {
      case And(List<RecordFilter> clauses) -> add(clauses);
      case Or(List<RecordFilter> clauses) -> add(clauses);
      case Not(RecordFilter clause) -> add(clause);
      case IdIn(TermSet ids) -> add(ids);
      case IdPrefix(String prefix) -> add(prefix);
      case RecordFilter.Text text -> {
        add(text.match().name());
        add(text.words());
      }
      case In in -> add(in.values());
      case Prefix prefix -> add(prefix.prefix());
      case Size size -> add(size.length());
      case AnyElement any -> add(any.condition());
      case AnyObject any -> add(any.condition());
      case Range range -> {
        add(range.lower());
        add(range.upper());
      }
      case Exists _, SingleValued _ -> {}
    }
  }

  private void add(List<RecordFilter> clauses) {
    add(clauses.size());
    clauses.forEach(this::add);
  }

  private void add(TermSet terms) {
    add(terms.size());
    for (int i = 0; i < terms.size(); i++) {
      add(terms.get(i));
    }
  }

  private void add(@Nullable Bound bound) {
    add(bound == null ? 0 : bound.inclusive() ? 1 : 2);
    if (bound != null) {
      add(new BytesRef(bound.value().bytes()));
    }
  }

  private void add(String string) {
    add(new BytesRef(string));
  }

  private void add(BytesRef bytes) {
    add(bytes.length);
    hash.update(bytes.bytes, bytes.offset, bytes.length);
  }

  private void add(int number) {
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      hash.update((byte) (number >>> shift));
    }
  }
}
