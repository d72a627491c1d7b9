package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.KeyNumbers;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.search.SearchOutcome.ScoreParts;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * A search's score, and the means to give it to any documents:
 *
 * <pre>
 *   score = nearness(vector score) + wordFactor x BM25 + boost
 *                                    └─────── the lift ──────┘
 * </pre>
 *
 * The vector's score takes a read from disk, and the lift takes none. For one thread.
 */
final class Scoring {
  /** What to rank by. The last two add up to the first. */
  enum Part {
    WHOLE,
    /** What the vector and the boosts give. */
    NEARNESS,
    /** What the text gives. Documents that get nothing from it are left out. */
    WORDS
  }

  private final Search search;
  private final ReadContext read;
  private final @Nullable TextQuery text;
  private final Map<Integer, IntToDoubleFunction> boostByLeaf = new HashMap<>();

  /** What a vector's score adds. It never falls as that score rises. */
  final DoubleUnaryOperator nearness;

  final double wordFactor;

  Scoring(Search search) throws IOException {
    this.search = search;
    read = search.read;
    SearchSpec request = search.request;
    text = request.text() == null ? null : new TextQuery(read, request.text(), search.work);
    double share = request.fusionOrDefault().vectorShare();
    wordFactor = text != null && request.isFusedByScore() ? (1 - share) / text.ceiling() : 1;
    nearness =
        search.vector != null && request.isFusedByScore()
            ? new Nearness(read, request.prefetch()).to(search.vector).andThen(near -> share * near)
            : DoubleUnaryOperator.identity();
  }

  /** Whether the vector brings in records. If not, only the words do. */
  boolean byVector(Part part) {
    return part != Part.WORDS
        && search.vector != null
        && search.request.fusionOrDefault().vectorWeight() > 0;
  }

  @Nullable TextQuery text(Part part) {
    return part == Part.NEARNESS ? null : text;
  }

  List<Boost> boosts(Part part) {
    return part == Part.WORDS ? List.of() : search.request.boost();
  }

  float lift(float textScore, double boost) {
    return (float) (wordFactor * textScore + boost);
  }

  /**
   * Gives each document every score, with one batch of reads.
   *
   * @param nearest documents with their vectors' scores, which are not read again
   * @param others further documents, of which any may be among those
   */
  List<Ranking.Entry> score(Part part, Ranking nearest, int... others) throws IOException {
    Map<Integer, Float> vectorScores = new HashMap<>();
    nearest.entries().forEach(entry -> vectorScores.put(entry.doc(), entry.score()));
    int[] unread = Arrays.stream(others).filter(doc -> !vectorScores.containsKey(doc)).toArray();
    if (search.vector != null && part != Part.WORDS && unread.length > 0) {
      ScoredDocs scored =
          read.rescore(search.vector, unread, search.request.prefetch(), search.work);
      for (int i = 0; i < scored.docs().length; i++) {
        vectorScores.put(scored.docs()[i], scored.scores()[i]);
      }
    }
    int[] docs = IntStream.concat(Arrays.stream(nearest.docs()), Arrays.stream(unread)).toArray();
    Arrays.sort(docs);
    TextQuery words = text(part);
    float[] textScores = words == null ? new float[docs.length] : words.scores(docs);
    List<Ranking.Entry> entries = new ArrayList<>(docs.length);
    for (int i = 0; i < docs.length; i++) {
      Float vectorScore = vectorScores.get(docs[i]);
      LeafReaderContext leaf = read.leafOf(docs[i]);
      double near = vectorScore == null ? 0 : nearness.applyAsDouble(vectorScore);
      double boost = boostIn(leaf, part).applyAsDouble(docs[i] - leaf.docBase);
      Float textScore = words == null ? null : textScores[i];
      Float boostScore = boosts(part).isEmpty() ? null : (float) boost;
      ScoreParts parts = new ScoreParts(vectorScore, textScore, boostScore, null);
      float score = (float) (near + lift(textScores[i], boost));
      entries.add(new Ranking.Entry(docs[i], score, lift(textScores[i], 0), parts));
    }
    return entries;
  }

  /** The sum of the boosts by a document's number in one segment, from RAM. */
  IntToDoubleFunction boostIn(LeafReaderContext leaf, Part part) throws IOException {
    List<Boost> boosts = boosts(part);
    IntToDoubleFunction sum = boosts.isEmpty() ? _ -> 0 : boostByLeaf.get(leaf.ord);
    if (sum == null) {
      IntToDoubleFunction[] terms = new IntToDoubleFunction[boosts.size()];
      for (int i = 0; i < terms.length; i++) {
        terms[i] = bind(boosts.get(i), leaf);
      }
      sum =
          doc -> {
            double total = 0;
            for (IntToDoubleFunction term : terms) {
              total += term.applyAsDouble(doc);
            }
            return total;
          };
      boostByLeaf.put(leaf.ord, sum);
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
