package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.code.Grid;
import dev.winnow.rerank.internal.code.Packing;
import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.CacheLines;
import dev.winnow.rerank.internal.simd.HammingTable;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.apache.lucene.util.ArrayUtil;
import org.jspecify.annotations.Nullable;

/**
 * Sketches that are {@link Grid} codes whose offset is minus half their squared length.
 *
 * @param coarse one-bit codes
 * @param fine four-bit codes; null for a segment without a graph, which compares no two vectors
 * @param fingerprints one long for each vector
 */
record BitSketches(
    MemorySegment coarse,
    @Nullable MemorySegment fine,
    MemorySegment fingerprints,
    int size,
    int words)
    implements Sketches {
  /** One less the cosine of the angle, 26°, under which few of two codes' bits differ. */
  private static final float BLURRED = 0.1f;

  /** For each byte, its eight bits as plus or minus one. */
  private static final float[] SIGNS = new float[256 * Byte.SIZE];

  static {
    for (int i = 0; i < SIGNS.length; i++) {
      SIGNS[i] = (((i / Byte.SIZE) >>> (i % Byte.SIZE)) & 1) * 2 - 1;
    }
  }

  static int codeBytes(int bits, int words) {
    return (bits * words + 1) * Long.BYTES;
  }

  @Override
  public Ruler newRuler() {
    return new BitRuler(coarse, 1);
  }

  @Override
  public Ruler newFineRuler() {
    return new BitRuler(Objects.requireNonNull(fine), Grid.MAX_BITS);
  }

  /** Measures from a four-bit code to codes of some number of bits. */
  private final class BitRuler implements Ruler {
    private final MemorySegment codes;
    private final int codeBytes;
    private final int fineBytes = codeBytes(Grid.MAX_BITS, words);
    private final long[] planes = new long[Grid.MAX_BITS * words];
    private final BitPlanes query;
    private float scale;
    private float offset;
    private long[] starts = new long[0];
    private int[] distances = new int[0];

    /** Keeps loads that only bring codes into the cache from being optimized away. */
    @SuppressWarnings("UnusedVariable")
    private float touched;

    BitRuler(MemorySegment codes, int bits) {
      this.codes = codes;
      this.codeBytes = codeBytes(bits, words);
      this.query = new BitPlanes(words, bits);
    }

    @Override
    public Ruler from(int id) {
      aim(Objects.requireNonNull(fine), id);
      return this;
    }

    @Override
    public IntConsumer among(float[][] points) {
      Grid grid = new Grid(words * Long.SIZE);
      MemorySegment rounded = Arena.ofAuto().allocate((long) points.length * fineBytes);
      for (int i = 0; i < points.length; i++) {
        grid.round(points[i], Grid.MAX_BITS);
        grid.write(Packing.PLANES, rounded, (long) i * fineBytes, -grid.squares() / 2);
      }
      return index -> aim(rounded, index);
    }

    private void aim(MemorySegment fineCodes, int index) {
      long start = (long) index * fineBytes;
      MemorySegment.copy(fineCodes, Simd.LONG, start, planes, 0, planes.length);
      query.setCode(planes);
      scale = fineCodes.get(Simd.FLOAT, start + fineBytes - 2 * Float.BYTES);
      offset = fineCodes.get(Simd.FLOAT, start + fineBytes - Float.BYTES);
    }

    @Override
    public void score(int[] ids, int count, float[] scores) {
      starts = ArrayUtil.growNoCopy(starts, count);
      distances = ArrayUtil.growNoCopy(distances, count);
      touched = CacheLines.touch(codes, codeBytes, ids, count, starts);
      query.distancesForBuilding(codes, starts, count, distances);
      int best = query.bestProduct();
      for (int i = 0; i < count; i++) {
        long factors = codes.get(Simd.LONG, starts[i] + codeBytes - Long.BYTES);
        float product = (best - 2 * distances[i]) * scale * Float.intBitsToFloat((int) factors);
        scores[i] = product + Float.intBitsToFloat((int) (factors >>> Integer.SIZE)) + offset;
      }
    }
  }

  private long word(int id, int word) {
    return coarse.getAtIndex(Simd.LONG, (long) id * (words + 1) + word);
  }

  private float length(int id) {
    return (float) Math.sqrt(-2 * Float.intBitsToFloat((int) (word(id, words) >>> Integer.SIZE)));
  }

  @Override
  public Block newBlock() {
    return new HammingBlock();
  }

  /** The share of bits in which two codes differ is about their angle, as a share of 180°. */
  private final class HammingBlock implements Block {
    private final HammingTable table = new HammingTable(words);
    private final long[] code = new long[words];
    private final float[] chords = new float[words * Long.SIZE + 1];
    private float[] lengths = new float[0];

    HammingBlock() {
      for (int bits = 0; bits < chords.length; bits++) {
        chords[bits] = (float) (2 - 2 * Math.cos(Math.PI * bits / (chords.length - 1)));
      }
    }

    @Override
    public void fill(int[] ids) {
      if (lengths.length < ids.length) {
        lengths = new float[ids.length];
      }
      table.reserve(ids.length);
      // The lengths come first, in a loop so short that its cache misses overlap.
      for (int i = 0; i < ids.length; i++) {
        lengths[i] = length(ids[i]);
      }
      for (int i = 0; i < ids.length; i++) {
        table.set(i, read(ids[i]));
      }
    }

    @Override
    public void distances(int id, int count, float[] distances) {
      long[] differences = table.differences(read(id), count);
      float length = length(id);
      for (int i = 0; i < count; i++) {
        float other = lengths[i];
        distances[i] =
            (length - other) * (length - other) + length * other * chords[(int) differences[i]];
      }
    }

    private long[] read(int id) {
      MemorySegment.copy(coarse, Simd.LONG, (long) id * codeBytes(1, words), code, 0, words);
      return code;
    }
  }

  @Override
  public float[] mean(int[] ids) {
    float[] mean = new float[words * Long.SIZE];
    float[] signs = new float[mean.length];
    for (int id : ids) {
      for (int first = 0; first < signs.length; first += Byte.SIZE) {
        int bits = (int) (word(id, first / Long.SIZE) >>> first) & 0xff;
        System.arraycopy(SIGNS, bits * Byte.SIZE, signs, first, Byte.SIZE);
      }
      Floats.add(mean, Float.intBitsToFloat((int) word(id, words)) / ids.length, signs);
    }
    return mean;
  }

  @Override
  public boolean blurs(int id, float score) {
    return -score < BLURRED * length(id) * length(id);
  }

  @Override
  public long fingerprint(int id) {
    return fingerprints.getAtIndex(Simd.LONG, id);
  }

  @Override
  public Sketches subset(int[] ids, Arena arena) {
    int fineBytes = codeBytes(Grid.MAX_BITS, words);
    return new BitSketches(
        Sketcher.copyRows(coarse, codeBytes(1, words), ids, arena),
        Sketcher.copyRows(Objects.requireNonNull(fine), fineBytes, ids, arena),
        Sketcher.copyRows(fingerprints, Long.BYTES, ids, arena),
        ids.length,
        words);
  }
}
