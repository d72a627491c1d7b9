package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.KeyNumbers;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/** The sum of a search's {@link Boost} terms for any document, from RAM. For one thread. */
final class Boosts {
  private final ReadContext read;
  private final List<Boost> terms;
  private final List<LeafReaderContext> leaves;
  private final @Nullable IntToDoubleFunction[] byLeaf;

  Boosts(ReadContext read, List<Boost> terms) {
    this.read = read;
    this.terms = terms;
    leaves = read.reader().leaves();
    byLeaf = new IntToDoubleFunction[leaves.size()];
  }

  /** No document gets more. */
  double highest() {
    return terms.stream().mapToDouble(term -> Math.max(0, term.weight())).sum();
  }

  double of(int doc) throws IOException {
    LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(doc, leaves));
    return in(leaf).applyAsDouble(doc - leaf.docBase);
  }

  /** The sum by a document's number in one segment. */
  IntToDoubleFunction in(LeafReaderContext leaf) throws IOException {
    IntToDoubleFunction sum = byLeaf[leaf.ord];
    if (sum == null) {
      IntToDoubleFunction[] each = new IntToDoubleFunction[terms.size()];
      for (int i = 0; i < each.length; i++) {
        each[i] = bind(terms.get(i), leaf);
      }
      sum =
          doc -> {
            double total = 0;
            for (IntToDoubleFunction term : each) {
              total += term.applyAsDouble(doc);
            }
            return total;
          };
      byLeaf[leaf.ord] = sum;
    }
    return sum;
  }

  private IntToDoubleFunction bind(Boost term, LeafReaderContext leaf) throws IOException {
    return switch (term) {
      case Boost.Matching(RecordFilter filter, double weight) -> {
        DocFilter matcher = read.matcher(filter);
        FixedBitSet matches = matcher == null ? null : matcher.matches(leaf);
        yield doc -> matches == null || matches.get(doc) ? weight : 0;
      }
      case Boost.Decay decay -> ofValues(leaf, decay.key(), true, decay::at);
      case Boost.Saturation saturation -> ofValues(leaf, saturation.key(), false, saturation::at);
    };
  }

  private IntToDoubleFunction ofValues(
      LeafReaderContext leaf, String key, boolean withInstants, DoubleUnaryOperator curve)
      throws IOException {
    KeyNumbers values =
        KeyNumbers.of(leaf.reader(), key, withInstants, read::reserve, read::yieldOrAbort);
    return doc -> {
      double value = values.get(doc);
      return value == KeyNumbers.NONE ? 0 : curve.applyAsDouble(value);
    };
  }
}
