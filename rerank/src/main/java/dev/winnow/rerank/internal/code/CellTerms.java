package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.ShortPoints;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * The part of a query's scores that comes from the cells' centers. For one thread.
 *
 * <p>In a large segment a search meets a new cell every few codes, and most of those cells hold
 * nothing that it wants. So a center may first be <em>guessed</em> from the cell's entry code,
 * which costs as much as one more code. It is <em>measured</em> only once one of its codes may
 * reach the threshold: from {@link CenterCodes} where those are exact enough, or else as it is
 * stored.
 */
final class CellTerms {
  /** A layer is added while the query's error exceeds this share of its distance from a center. */
  private static final float TOLERATED_QUERY_ERROR = 1 / 3f;

  /** A center's error of this share of a code's own adds 6% to the error of the estimate. */
  private static final float TOLERATED_CENTER_ERROR = 0.35f;

  // A code may reach the threshold if it does with this many errors of its guessed center and of
  // its own. The center gets more, because all the cell's codes share its error.
  static final float CENTER_DOUBT = 3;
  private static final float CODE_DOUBT = 2;

  /** So few centers stay in the processor's cache, and guessing them would save nothing. */
  private static final int FEW_CELLS = 1024;

  // The floats that are kept for each cell that has been met.
  private static final int BASE = 0;
  private static final int OFFSET_WEIGHT = 1;
  private static final int ERROR_PER_SCALE = 2;
  private static final int LAYERS = 3;
  private static final int GUESS_ERROR = 4;
  private static final int TERMS = 5;

  private final BitQuantizer quantizer;
  private final RoundedQuery query;
  private final BitScorer heads;
  private final MemorySegment centers;
  private final int firstEntry;
  private final boolean dot;
  private final float distortion;
  private final float typicalLevel;

  /** Measures from the query less the anchor, or under {@code DOT} from its direction. */
  private final ShortPoints stored;

  /** For each cell, where its floats start in {@link #terms}, or zero if it has not been met. */
  private final int[] places;

  private boolean hasGuessed;
  private float[] terms;
  private int termsEnd = 2 * TERMS;

  CellTerms(
      BitQuantizer quantizer, RoundedQuery query, float[] centered, Codes codes, float distortion) {
    this.quantizer = quantizer;
    this.query = query;
    this.heads = query.layer(0);
    this.centers = codes.centers();
    this.firstEntry = codes.firstEntry();
    this.dot = quantizer.metric() == Metric.DOT;
    this.distortion = distortion;
    this.typicalLevel = Grid.typicalLevel(quantizer.bits());
    this.stored = new ShortPoints(centers, dot ? Floats.unit(centered) : centered);
    this.places = new int[(int) (centers.byteSize() / quantizer.centerBytes())];
    this.terms = new float[TERMS * Math.min(places.length + 1, 512)];
    int entryCell = places.length - 1;
    places[entryCell] = TERMS;
    float[] squares = new float[1 + WalkLoops.SLACK];
    stored.squaredDistances(new int[] {entryCell}, 1, squares);
    setMeasured(entryCell, squares[0]);
  }

  /**
   * Works out the terms of a batch's new cells, all at once so that their misses overlap.
   *
   * @param threshold what {@link #measureDoubtful} will be given. Nothing is guessed without one
   */
  void meet(Estimates batch, int count, float threshold) {
    if (areAllMet()) {
      return;
    }
    Estimates fresh = batch.second();
    int cells = 0;
    for (int i = 0; i < count; i++) {
      int cell = heads.cell(batch.starts[i]);
      if (places[cell] == 0) {
        places[cell] = termsEnd + TERMS * cells;
        fresh.slots[cells++] = cell;
      }
    }
    if (cells > 0) {
      termsEnd += TERMS * cells;
      makeRoom(termsEnd);
      // Under DOT an entry code is not a code of the center.
      if (threshold > Float.NEGATIVE_INFINITY && places.length - 1 > FEW_CELLS && !dot) {
        guess(fresh, cells);
      } else {
        measureScattered(fresh, cells);
      }
    }
  }

  private boolean areAllMet() {
    return termsEnd > TERMS * places.length;
  }

  /** In large steps, since a walk of a large segment meets thousands of cells. */
  private void makeRoom(int floats) {
    if (floats > terms.length) {
      terms = Arrays.copyOf(terms, Math.min(4 * floats, TERMS * (places.length + 1)));
    }
  }

  /** Measures every center that has not been met, or has only been guessed. */
  void measureAll(Estimates scratch) {
    int cells = places.length - 1;
    makeRoom(TERMS * (places.length + 1));
    int atOnce = scratch.slots.length - WalkLoops.SLACK;
    for (int first = 0; first < cells; first += atOnce) {
      int count = 0;
      for (int cell = first; cell < Math.min(cells, first + atOnce); cell++) {
        if (places[cell] == 0) {
          places[cell] = termsEnd;
          termsEnd += TERMS;
          scratch.slots[count++] = cell;
        } else if (terms[places[cell] + GUESS_ERROR] > 0) {
          terms[places[cell] + GUESS_ERROR] = 0;
          scratch.slots[count++] = cell;
        }
      }
      measure(scratch, count);
    }
    hasGuessed = false;
  }

  /** For each cell, what is added to its codes' scores. All must have been measured. */
  float[] bases() {
    return ofEachCell(BASE);
  }

  /** For each cell, what its codes' offsets are multiplied by. All must have been measured. */
  float[] offsetWeights() {
    return ofEachCell(OFFSET_WEIGHT);
  }

  private float[] ofEachCell(int term) {
    float[] values = new float[places.length - 1];
    for (int cell = 0; cell < values.length; cell++) {
      values[cell] = terms[places[cell] + term];
    }
    return values;
  }

  /**
   * Works out the scores and errors of a batch that has been read, and whose cells have been met.
   */
  void score(Estimates batch, int count) {
    lookUp(batch, count);
    for (int i = 0; i < count; i++) {
      batch.scores[i] += batch.products[i] * batch.scales[i];
      batch.errors[i] *= batch.scales[i];
      batch.guessErrors[i] = 0;
    }
    for (int i = 0; i < count && hasGuessed; i++) {
      batch.guessErrors[i] = terms[places[heads.cell(batch.starts[i])] + GUESS_ERROR];
    }
  }

  /** The compiler cannot vectorize look-ups, so this loop does little else. */
  private void lookUp(Estimates batch, int count) {
    float[] terms = this.terms;
    for (int i = 0; i < count; i++) {
      long start = batch.starts[i];
      int at = places[heads.cell(start)];
      batch.errors[i] = terms[at + ERROR_PER_SCALE];
      batch.scales[i] = heads.scale(start);
      batch.scores[i] = heads.offset(start) * terms[at + OFFSET_WEIGHT] + terms[at + BASE];
    }
  }

  /** Whether a cell is so tight that its codes need this layer of the query too. */
  boolean needsLayer(int cell, int layer) {
    return terms[places[cell] + LAYERS] > layer;
  }

  /** Whether a cell needs further layers. A head then says next to nothing of its codes. */
  boolean isTight(int cell) {
    return needsLayer(cell, 1);
  }

  /** The batch's slots are the cells. */
  private void guess(Estimates entries, int cells) {
    hasGuessed = true;
    for (int j = 0; j < cells; j++) {
      entries.slots[j] += firstEntry;
    }
    heads.read(entries, cells);
    score(entries, cells);
    for (int j = 0; j < cells; j++) {
      int at = places[entries.slots[j] - firstEntry];
      float base = entries.scores[j];
      terms[at + BASE] = base;
      terms[at + OFFSET_WEIGHT] = 1;
      terms[at + ERROR_PER_SCALE] = errorPerScale(2 * Math.abs(base), 1);
      terms[at + LAYERS] = 1;
      terms[at + GUESS_ERROR] = entries.errors[j] + Float.MIN_NORMAL;
    }
  }

  /**
   * Measures the guessed centers of a scored batch's codes that may reach the threshold.
   *
   * @return whether there were any, so that the batch must be scored again
   */
  boolean measureDoubtful(Estimates batch, int count, float threshold) {
    if (!hasGuessed) {
      return false;
    }
    int codes =
        WalkLoops.reaching(
            batch.scores,
            batch.errors,
            CODE_DOUBT,
            batch.guessErrors,
            CENTER_DOUBT,
            count,
            threshold,
            batch.places);
    int[] doubtful = batch.second().slots;
    int cells = 0;
    for (int j = 0; j < codes; j++) {
      int cell = heads.cell(batch.starts[batch.places[j]]);
      int at = places[cell] + GUESS_ERROR;
      doubtful[cells] = cell;
      // Whether the center is still a guess cannot be predicted, so this goes by the sign bit.
      cells += -Float.floatToRawIntBits(terms[at]) >>> 31;
      terms[at] = 0;
    }
    if (cells > 0) {
      measureScattered(batch.second(), cells);
    }
    return cells > 0;
  }

  /** Stored centers are touched first, since the processor reads ahead only in a pass over all. */
  private void measureScattered(Estimates coded, int cells) {
    if (query.centerScorer == null) {
      coded.touched =
          CacheLines.touch(centers, quantizer.centerBytes(), coded.slots, cells, coded.starts);
    }
    measure(coded, cells);
  }

  /** The batch's slots are the cells. */
  private void measure(Estimates coded, int cells) {
    BitScorer scorer = query.centerScorer;
    int left = scorer == null ? cells : measureByCodes(scorer, coded, cells);
    stored.squaredDistances(coded.slots, left, coded.scores);
    for (int j = 0; j < left; j++) {
      setMeasured(coded.slots[j], coded.scores[j]);
    }
  }

  /** Moves the cells whose codes are not exact enough to the front, and returns their number. */
  private int measureByCodes(BitScorer scorer, Estimates coded, int cells) {
    int left = 0;
    scorer.read(coded, cells);
    float length = query.length;
    float errorPerScale = CenterCodes.errorPerScale(length, query.errorAfter(1));
    for (int j = 0; j < cells; j++) {
      int cell = coded.slots[j];
      float scale = scorer.scale(coded.starts[j]);
      float product = coded.products[j] * scale;
      float squares =
          dot
              ? 2 - 2 * product / length
              : length * length - 2 * product + scorer.offset(coded.starts[j]);
      float codeError =
          CenterCodes.scaleOfCell(scorer, coded.starts[j])
              * typicalLevel
              * (float) Math.sqrt(distortion * across(squares));
      if (scale * errorPerScale < TOLERATED_CENTER_ERROR * codeError) {
        setMeasured(cell, squares);
      } else {
        coded.slots[left++] = cell;
      }
    }
    return left;
  }

  /** {@code squares} is what {@link #stored} gives for the cell's center. */
  private void setMeasured(int cell, float squares) {
    float across = across(squares);
    int layers = query.layersFor(TOLERATED_QUERY_ERROR * (float) Math.sqrt(across));
    int at = places[cell];
    terms[at + BASE] = dot ? 0 : -squares / 2;
    terms[at + OFFSET_WEIGHT] = dot ? query.length * (1 - squares / 2) : 1;
    terms[at + ERROR_PER_SCALE] = errorPerScale(across, layers);
    terms[at + LAYERS] = layers;
  }

  /**
   * The squared length of the part of the query that a code is multiplied by. Under {@code DOT}
   * both points have length one, so their distance gives the angle between them.
   */
  private float across(float squares) {
    return dot ? query.length * query.length * Math.max(0, squares * (1 - squares / 4)) : squares;
  }

  private float errorPerScale(float across, int layers) {
    float queryError = query.errorAfter(layers);
    return typicalLevel * (float) Math.sqrt(distortion * across + queryError * queryError);
  }
}
