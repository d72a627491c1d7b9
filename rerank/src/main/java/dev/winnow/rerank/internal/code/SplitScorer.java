package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.CacheLines;
import java.lang.foreign.MemorySegment;

/**
 * A {@link BitScorer} for codes that are stored in two parts, so that most need be read only in
 * part. A search mostly waits for cache lines, and most codes that it meets are far from the query.
 *
 * <pre>
 *   lower plane, if any | top plane                    | scale, offset, cell
 *   └─────────── tail ──────────┘└─────── head: one cache line ────────────┘
 * </pre>
 *
 * The rotation makes all dimensions alike. So the head's signs are a random sample of the code, and
 * their product with the query, scaled up, is a rough estimate of the whole product.
 */
final class SplitScorer extends BitScorer {
  /** Stored segments rely on this. */
  static final int HEAD_BYTES = 64;

  private static final int HEAD_LEVEL_BYTES = HEAD_BYTES - BitQuantizer.FACTOR_BYTES;
  static final int HEAD_DIMENSIONS = HEAD_LEVEL_BYTES * Byte.SIZE;

  /** Codes with fewer bytes of levels take hardly longer to read whole. */
  private static final int LEAST_LEVEL_BYTES = 88;

  private final MemorySegment tails;
  private final int tailBytes;
  private final BitPlanes tailQuery;
  private final float queryScale;

  /** The share of a rough product that is the head's own part of the whole product. */
  private final float headShare;

  /** Times a code's scale, the standard deviation of a rough product from the whole one. */
  final float roughError;

  /** For a query that is {@code queryScale} times some whole numbers. */
  static SplitScorer of(Codes codes, int bits, float[] query, float queryScale) {
    int shared = Math.min(HEAD_DIMENSIONS, query.length);
    float[] head = new float[Math.ceilDiv(HEAD_DIMENSIONS, Long.SIZE) * Long.SIZE];
    System.arraycopy(query, query.length - shared, head, HEAD_DIMENSIONS - shared, shared);
    float squares = Floats.dot(query, query);
    float headSquares = Floats.dot(head, head);
    float weight = Grid.levelPerSign(bits) * Math.max(1, squares) / Math.max(1, headSquares);
    float variance = roughVariance(bits, squares, weight, headSquares, headSquares);
    return new SplitScorer(codes, bits, query, head, queryScale, weight, variance);
  }

  /**
   * The variance of the difference between two products: that of a query and a code's levels, and
   * {@code weight} times that of a stand-in for the query and the code's signs.
   *
   * @param squares the query's squared length
   * @param standInSquares the stand-in's
   * @param shared the product of the query and the stand-in
   */
  static float roughVariance(
      int bits, float squares, float weight, float standInSquares, float shared) {
    float level = Grid.typicalLevel(bits);
    float ofSigns = weight * (weight * standInSquares - 2 * Grid.meanLevel(bits) * shared);
    return Math.max(0, squares * level * level + ofSigns);
  }

  private SplitScorer(
      Codes codes,
      int bits,
      float[] query,
      float[] head,
      float queryScale,
      float weight,
      float variance) {
    super(
        codes.heads(),
        HEAD_BYTES,
        HEAD_LEVEL_BYTES,
        new BitPlanes(head.length / Long.SIZE, 1).set(head),
        queryScale * weight);
    this.tails = codes.tails();
    this.tailBytes = tailBytes(bits, query.length);
    this.tailQuery = new BitPlanes(query.length / Long.SIZE, bits).set(query).cutTo(tailBytes);
    this.queryScale = queryScale;
    this.headShare = (1 << (bits - 1)) / weight;
    this.roughError = queryScale * (float) Math.sqrt(variance);
  }

  static boolean repays(int bits, int dimensions) {
    return bits * dimensions / Byte.SIZE >= LEAST_LEVEL_BYTES;
  }

  /**
   * At 384 dimensions a head starts inside the lower plane. The head's query ignores those bits, so
   * the tail holds them too.
   */
  static int tailBytes(int bits, int dimensions) {
    return (bits * dimensions - Math.min(HEAD_DIMENSIONS, dimensions)) / Byte.SIZE;
  }

  @Override
  void read(Estimates batch, int count) {
    readHeads(batch, count);
    for (int i = 0; i < count; i++) {
      batch.places[i] = i;
    }
    readTails(batch, count);
  }

  /**
   * Makes the products at the batch's first {@code count} places whole, and corrects the scores
   * there by as much.
   */
  void readTails(Estimates batch, int count) {
    int[] places = batch.places;
    int[] distances = batch.distances;
    for (int j = 0; j < count; j++) {
      distances[j] = batch.slots[places[j]]; // the slots, until the kernel overwrites them
    }
    batch.touched = CacheLines.touch(tails, tailBytes, distances, count, batch.tailStarts);
    tailQuery.distances(tails, batch.tailStarts, count, distances);
    int best = tailQuery.bestProduct();
    float[] products = batch.products;
    for (int j = 0; j < count; j++) {
      int i = places[j];
      float rough = products[i];
      products[i] = rough * headShare + (best - 2 * distances[j]) * queryScale;
      batch.scores[i] += (products[i] - rough) * batch.scales[i];
    }
  }
}
