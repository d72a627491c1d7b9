package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.Butterflies;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;

/**
 * A fast orthogonal transform that spreads a vector's energy evenly over its dimensions. One bit
 * for each dimension says little about sparse or non-negative data until that is done.
 *
 * <p>The vector is padded with zeros to a multiple of 64. Each of three rounds shuffles the values,
 * flips some signs, and applies a Walsh-Hadamard transform to each block of 64. Segments store the
 * shuffles and signs themselves, so that no random generator is part of the format.
 */
public final class Rotation {
  private static final int BLOCK = 64;
  private static final int ROUNDS = 3;
  private static final long SEED = 0x57494e4e4f57L;
  private static final Map<Integer, Rotation> STANDARD = new ConcurrentHashMap<>();

  private final int length;

  /** For each round and position, twice the position read from, plus one if the sign flips. */
  private final int[] moves;

  /**
   * The positions read from, for values that are kept with the first of every block side by side,
   * then the second, and so on. One SIMD instruction then does the same step for several blocks.
   * After the rounds comes one more shuffle, back to the usual order.
   */
  private final int[][] sources;

  /** The signs for those positions, times the eighth that undoes a 64-point transform's growth. */
  private final float[][] factors;

  private Rotation(int length, int[] moves) {
    this.length = length;
    this.moves = moves;
    this.sources = new int[ROUNDS + 1][length];
    this.factors = new float[ROUNDS][length];
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = 0; i < length; i++) {
        int move = moves[round * length + i];
        sources[round][interleaved(i)] = round == 0 ? move >>> 1 : interleaved(move >>> 1);
        factors[round][interleaved(i)] = (move & 1) == 0 ? 0.125f : -0.125f;
      }
    }
    Arrays.setAll(sources[ROUNDS], this::interleaved);
  }

  /**
   * The rotation that new segments use. Segments that share it share one rotated query. Stored
   * token codes rely on it without holding a copy, so it must not change.
   */
  public static Rotation standard(int dimensions) {
    return STANDARD.computeIfAbsent(Math.ceilDiv(dimensions, BLOCK) * BLOCK, Rotation::generate);
  }

  private static Rotation generate(int length) {
    Random random = new Random(SEED + length);
    int[] moves = new int[ROUNDS * length];
    for (int start = 0; start < moves.length; start += length) {
      for (int i = 0; i < length; i++) {
        int other = start + random.nextInt(i + 1);
        moves[start + i] = moves[other];
        moves[other] = 2 * i + random.nextInt(2);
      }
    }
    return new Rotation(length, moves);
  }

  static Rotation read(DataInput in, int dimensions) throws IOException {
    Rotation standard = standard(dimensions);
    int[] moves = new int[standard.moves.length];
    for (int i = 0; i < moves.length; i++) {
      moves[i] = in.readShort();
    }
    return Arrays.equals(moves, standard.moves) ? standard : new Rotation(standard.length, moves);
  }

  void write(DataOutput out) throws IOException {
    for (int move : moves) {
      out.writeShort((short) move);
    }
  }

  /** The length of a rotated vector. */
  public int length() {
    return length;
  }

  /** Returns {@code vector} rotated, in a new array. */
  public float[] apply(float[] vector) {
    int blocks = length / BLOCK;
    float[] from = Arrays.copyOf(vector, length);
    float[] to = new float[length];
    for (int round = 0; round < ROUNDS; round++) {
      shuffle(from, sources[round], to);
      multiply(to, factors[round]);
      Butterflies.apply(to, blocks);
      Butterflies.apply(to, 4 * blocks);
      Butterflies.apply(to, 16 * blocks);
      float[] spare = from;
      from = to;
      to = spare;
    }
    shuffle(from, sources[ROUNDS], to);
    return to;
  }

  private static void shuffle(float[] from, int[] sources, float[] to) {
    for (int i = 0; i < to.length; i++) {
      to[i] = from[sources[i]];
    }
  }

  private static void multiply(float[] values, float[] factors) {
    for (int i = 0; i < values.length; i++) {
      values[i] *= factors[i];
    }
  }

  private int interleaved(int position) {
    return (position & (BLOCK - 1)) * (length / BLOCK) + (position >>> 6);
  }
}
