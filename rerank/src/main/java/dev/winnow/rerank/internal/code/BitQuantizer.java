package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.Nibbles;
import dev.winnow.rerank.internal.simd.ShortPoints;
import dev.winnow.rerank.internal.simd.Simd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;
import org.jspecify.annotations.Nullable;

/**
 * Better binary quantization of rotated vectors, each about the center of its own cell.
 *
 * <p>An estimate errs in proportion to the query's and the vector's distances from the center, so a
 * center close by makes both small. Take a vector x in a cell with center c, and let g be the
 * <em>anchor</em>, a center of the whole segment. The {@link Grid} turns r = x - c into r', and
 *
 * <pre>
 *   -|q - x|²/2  ≈  -|q - c|²/2  +  (q - g)·r'  -  |r|²/2 - (c - g)·r'
 *                   for each cell   for each code   stored, as the offset
 * </pre>
 *
 * So the query is rounded once, about g, however many cells it meets.
 *
 * <p>Under {@code DOT} a vector's length must not matter to its error. There a center is a
 * direction u, r is what remains of x once its part t along u is taken out, and
 *
 * <pre>
 *   q·x  ≈  q·r'  +  (q·u) (t - u·r')
 * </pre>
 *
 * A code is its levels, its scale, its offset and its cell. A center is a scale and then c - g, or
 * u, in shorts.
 */
final class BitQuantizer implements Quantizer {
  /** Stored codes are padded to this, so it must not follow the processor. */
  private static final int CACHE_LINE_BYTES = 64;

  /** What follows a code's levels: its scale, its offset and its cell. */
  static final int FACTOR_BYTES = 2 * Float.BYTES + Integer.BYTES;

  /** A code grows by up to this much to fill whole cache lines, so that it straddles one less. */
  private static final int MAX_PADDING_BYTES = 12;

  /** See {@link #scaleOfCell}. */
  private static final float MAX_SCALE_OVER_LEAST = 3;

  private final Metric metric;
  private final int bits;
  private final Packing packing;
  private final Rotation rotation;
  private final float[] anchor;

  private BitQuantizer(
      Metric metric, int bits, Packing packing, Rotation rotation, float[] anchor) {
    this.metric = metric;
    this.bits = bits;
    this.packing = packing;
    this.rotation = rotation;
    this.anchor = anchor;
  }

  static BitQuantizer train(Metric metric, int bits, List<float[]> sample) {
    Rotation rotation = Rotation.standard(sample.getFirst().length);
    float[] anchor =
        metric == Metric.DOT
            ? new float[rotation.length()]
            : rotation.apply(
                Center.of(sample.stream().map(v -> Floats.bounded(metric, v)).toList()));
    return new BitQuantizer(metric, bits, Packing.of(bits, anchor.length), rotation, anchor);
  }

  static BitQuantizer read(DataInput in, Metric metric, int storedBits, int dimensions)
      throws IOException {
    int bits = storedBits & 7;
    Packing packing = Packing.marked(storedBits - bits, bits);
    if (packing == null) {
      throw new CorruptIndexException("codes cannot have " + storedBits + " bits", in);
    }
    Rotation rotation = Rotation.read(in, dimensions);
    float[] anchor = new float[rotation.length()];
    in.readFloats(anchor, 0, anchor.length);
    return new BitQuantizer(metric, bits, packing, rotation, anchor);
  }

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeByte((byte) (packing.flag + bits));
    rotation.write(out);
    for (float value : anchor) {
      out.writeInt(Float.floatToRawIntBits(value));
    }
  }

  @Override
  public int bits() {
    return bits;
  }

  Packing packing() {
    return packing;
  }

  Metric metric() {
    return metric;
  }

  float[] anchor() {
    return anchor;
  }

  int words() {
    return anchor.length / Long.SIZE;
  }

  private int levelBytes() {
    return bits * words() * Long.BYTES;
  }

  @Override
  public int codeBytes() {
    int bytes = levelBytes() + FACTOR_BYTES;
    int padding = -bytes & (CACHE_LINE_BYTES - 1);
    return padding <= MAX_PADDING_BYTES && !isSplit() ? bytes + padding : bytes;
  }

  private boolean isSplit() {
    return packing == Packing.SPLIT_PLANES;
  }

  @Override
  public int headBytes() {
    return isSplit() ? SplitScorer.HEAD_BYTES : codeBytes();
  }

  @Override
  public int tailBytes() {
    return isSplit() ? SplitScorer.tailBytes(bits, anchor.length) : 0;
  }

  /** A scorer for a query that is {@code scale} times some whole numbers. */
  BitScorer scorer(Codes codes, float[] query, float scale) {
    if (isSplit()) {
      return SplitScorer.of(codes, bits, query, scale);
    }
    CodeKernel kernel =
        packing == Packing.NIBBLES ? Nibbles.of(query) : new BitPlanes(words(), bits).set(query);
    return new BitScorer(codes.heads(), codeBytes(), levelBytes(), kernel, scale);
  }

  @Override
  public int centerBytes() {
    return ShortPoints.bytes(anchor.length);
  }

  @Override
  public float[] prepare(float[] vector) {
    return rotation.apply(Floats.bounded(metric, vector));
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // equal rotations are one instance
  public boolean preparesLike(Quantizer other) {
    return other instanceof BitQuantizer that && that.rotation == rotation;
  }

  @Override
  public void placeCenter(List<float[]> vectors, MemorySegment centers, int cell) {
    boolean directions = metric == Metric.DOT;
    float[] center = Center.of(directions ? vectors.stream().map(Floats::unit).toList() : vectors);
    Floats.add(center, -1, anchor);
    double largest = Floats.largest(center);
    short[] shorts = new short[center.length];
    double squares = 0;
    for (int i = 0; i < shorts.length && largest > 0; i++) {
      shorts[i] = (short) Math.rint(center[i] / largest * Short.MAX_VALUE);
      squares += (double) shorts[i] * shorts[i];
    }
    if (directions && squares == 0) {
      shorts[0] = 1; // the vectors cancel out, so any direction is as good as another
      squares = 1;
    }
    double scale = directions ? 1 / Math.sqrt(squares) : largest / Short.MAX_VALUE;
    long start = (long) cell * centerBytes();
    centers.set(Simd.FLOAT, start, (float) scale);
    MemorySegment.copy(shorts, 0, centers, Simd.SHORT, start + Float.BYTES, shorts.length);
  }

  float[] center(MemorySegment centers, int cell) {
    long start = (long) cell * centerBytes();
    float scale = centers.get(Simd.FLOAT, start);
    float[] center = new float[anchor.length];
    for (int i = 0; i < center.length; i++) {
      center[i] = scale * centers.get(Simd.SHORT, start + Float.BYTES + (long) i * Short.BYTES);
    }
    return center;
  }

  @Override
  public void encode(
      List<float[]> vectors,
      NoiseShaper shaper,
      MemorySegment centers,
      int cell,
      MemorySegment codes) {
    float[] center = center(centers, cell);
    // How many times the center is taken out of each vector.
    float[] along = new float[vectors.size()];
    List<float[]> residuals = new ArrayList<>();
    for (int row = 0; row < vectors.size(); row++) {
      along[row] = metric == Metric.DOT ? Floats.dot(vectors.get(row), center) : 1;
      residuals.add(residual(vectors.get(row), along[row], center));
    }
    List<float[]> nudged = shaper.nudge(residuals);
    Grid grid = new Grid(anchor.length);
    for (int row = 0; row < vectors.size(); row++) {
      grid.round(residuals.get(row), nudged.get(row), bits);
      float own = metric == Metric.DOT ? along[row] : -grid.squares() / 2;
      long end = grid.write(packing, codes, (long) row * codeBytes(), own - grid.dot(center));
      codes.set(Simd.INT, end, cell);
    }
  }

  private float[] residual(float[] vector, float along, float[] center) {
    float[] r = new float[anchor.length];
    for (int i = 0; i < r.length; i++) {
      r[i] = vector[i] - anchor[i] - along * center[i];
    }
    return r;
  }

  @Override
  public Probe newProbe(float[] prepared, Codes codes, float varianceFactor, float doubt) {
    return new BitProbe(this, prepared, codes, varianceFactor, doubt);
  }

  @Override
  public @Nullable CenterCodes encodeCenters(
      MemorySegment centers, MemorySegment heads, int[] cellStarts) {
    return new CenterCodes(this, centers, heads, cellStarts);
  }

  /**
   * The scale that a center's error is judged against, for the cell with these slots. It is their
   * mean scale, but lower if some lie very near the center, since its error would swamp theirs.
   * Under {@code DOT} each is divided by its offset, which multiplies the center's error there.
   */
  float scaleOfCell(MemorySegment heads, int from, int to) {
    double sum = 0;
    float least = Float.MAX_VALUE;
    for (int slot = from; slot < to; slot++) {
      long at = factorsStart(slot);
      float offset = metric == Metric.DOT ? heads.get(Simd.FLOAT, at + Float.BYTES) : 1;
      float scale = heads.get(Simd.FLOAT, at) / (Math.abs(offset) + Float.MIN_NORMAL);
      sum += scale;
      least = Math.min(least, scale);
    }
    return Math.min((float) (sum / Math.max(1, to - from)), MAX_SCALE_OVER_LEAST * least);
  }

  private long factorsStart(int slot) {
    return (long) slot * headBytes() + (isSplit() ? headBytes() - FACTOR_BYTES : levelBytes());
  }

  /** Beside codes of more bits, a center's code would seldom be exact enough. */
  @Override
  public int centerCodeBytes() {
    return bits == 1 ? CenterCodes.codeBytes(words()) : 0;
  }

  @Override
  public float length(MemorySegment heads, int slot) {
    long factors = factorsStart(slot);
    double across = heads.get(Simd.FLOAT, factors) * Grid.typicalLevel(bits);
    double along = heads.get(Simd.FLOAT, factors + Float.BYTES);
    return (float) Math.sqrt(along * along + across * across * anchor.length);
  }
}
