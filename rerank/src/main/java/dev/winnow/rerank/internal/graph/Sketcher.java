package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Center;
import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.code.Grid;
import dev.winnow.rerank.internal.code.Packing;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.code.Rotation;
import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.os.HugePages;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.util.IOUtils;
import org.apache.lucene.util.VectorUtil;
import org.jspecify.annotations.Nullable;

/**
 * Reads vectors and makes their {@link Sketches}, which live until this is closed.
 *
 * <p>The build knows distances only. Under cosine it gets directions. Under {@code DOT} it gets
 * each vector divided by its squared length, which brings long vectors close to one another and to
 * the short ones that point their way: the links that a search for large inner products needs.
 */
public final class Sketcher implements Closeable {
  /** Enough that a center's own error is a few thousandths of the vectors' variance. */
  private static final int CENTER_SAMPLE = 256;

  /** Small enough that a search's reads do not queue for long behind a merge's. */
  private static final int READ_BATCH = 256;

  /**
   * Candidates for links are found by the bits in which two sketches differ, and a few dozen bits
   * cannot tell near neighbours from far ones. So a narrow vector is rotated into this many
   * dimensions, each of which gives a bit.
   */
  private static final int MIN_GRAPH_DIMENSIONS = 384;

  private static final int PIECE = 32;

  /** A vector this near the center, relative to the center's length, differs by rounding only. */
  private static final double ROUNDING = 5e-7;

  private final VectorSource source;
  private final Metric metric;
  private final SegmentWriteState state;
  private final BuildThreads workers;
  private final Arena arena;
  private final List<Closeable> resources = new ArrayList<>();

  /** Temporary files go to the directory of {@code state}. */
  public Sketcher(
      VectorSource source, Metric metric, SegmentWriteState state, BuildThreads workers) {
    this.source = source;
    this.metric = metric;
    this.state = state;
    this.workers = workers;
    this.arena = workers.newArena();
    resources.add(arena::close);
  }

  /** The RAM that a vector's sketch takes while a graph is built. */
  public static long memoryBytes(int dimensions) {
    return dimensions <= Quantizer.MAX_UNQUANTIZED_DIMENSIONS
        ? (long) dimensions * Float.BYTES
        : BitSketches.codeBytes(1, graphWords(dimensions)) + Long.BYTES;
  }

  /** What it takes of a temporary file meanwhile. */
  public static long fileBytes(int dimensions) {
    return dimensions <= Quantizer.MAX_UNQUANTIZED_DIMENSIONS
        ? 0
        : BitSketches.codeBytes(Grid.MAX_BITS, graphWords(dimensions));
  }

  private static int graphWords(int dimensions) {
    return Math.ceilDiv(Math.max(MIN_GRAPH_DIMENSIONS, dimensions), Long.SIZE);
  }

  /** A sketcher of the same vectors, whose sketches can be freed sooner. */
  Sketcher fork() {
    return new Sketcher(source, metric, state, workers);
  }

  /** See {@link VectorSource#doc}. */
  int doc(int id) {
    return source.doc(id);
  }

  /** A few hundred vectors, evenly spaced among {@code ids}. */
  public static List<float[]> sample(VectorSource source, int size, IntUnaryOperator ids)
      throws IOException {
    int[] sample = new int[Math.min(size, CENTER_SAMPLE)];
    Arrays.setAll(sample, i -> ids.applyAsInt((int) ((long) i * size / sample.length)));
    return source.read(sample, 0, sample.length);
  }

  /**
   * Sketches the vectors {@code ids}, and numbers the sketches as they are in that array.
   *
   * @param forGraph whether the sketches are to be compared with one another
   */
  Sketches sketch(int[] ids, boolean forGraph) throws IOException {
    List<float[]> sample =
        sample(source, ids.length, i -> ids[i]).stream().map(this::point).toList();
    int dimensions = sample.getFirst().length;
    if (dimensions > Quantizer.MAX_UNQUANTIZED_DIMENSIONS) {
      return sketchInBits(ids, center(sample), forGraph);
    }
    long rowBytes = (long) dimensions * Float.BYTES;
    MemorySegment points = HugePages.allocate(ids.length * rowBytes, arena);
    for (int from = 0; from < ids.length; from += READ_BATCH) {
      workers.checkAborted();
      long at = from * rowBytes;
      for (float[] vector : source.read(ids, from, Math.min(ids.length, from + READ_BATCH))) {
        MemorySegment.copy(point(vector), 0, points, Simd.FLOAT, at, dimensions);
        at += rowBytes;
      }
    }
    return new FloatSketches(points, ids.length, dimensions);
  }

  private float[] point(float[] vector) {
    if (metric != Metric.DOT) {
      return Floats.bounded(metric, vector);
    }
    double length = Floats.length(vector);
    return Floats.withLength(vector, length, 1 / length);
  }

  private float[] center(List<float[]> sample) {
    float[] center = Center.of(sample);
    if (metric != Metric.DOT) {
      return center;
    }
    // The points nearest zero are the long vectors, which matter most. Seen from a center further
    // out than they are, they would all look alike.
    double nearest = sample.stream().mapToDouble(Floats::length).min().orElseThrow();
    double length = Floats.length(center);
    return Floats.withLength(center, length, Math.min(length, nearest));
  }

  /** The four-bit codes are four times the size of the rest, so they go to a file. */
  private Sketches sketchInBits(int[] ids, float[] center, boolean forGraph) throws IOException {
    Encoder encoder = new Encoder(center, ids.length, forGraph);
    if (!forGraph) {
      encoder.encode(ids, null);
      return encoder.sketches(null);
    }
    IndexOutput out =
        state.directory.createTempOutput(state.segmentInfo.name, "sketches", state.context);
    resources.add(() -> IOUtils.deleteFilesIgnoringExceptions(state.directory, out.getName()));
    try (out) {
      encoder.encode(ids, out);
      out.writeBytes(new byte[CodeKernel.OVERREAD_BYTES], CodeKernel.OVERREAD_BYTES);
      CodecUtil.writeFooter(out);
    }
    IndexInput input = state.directory.openInput(out.getName(), IOContext.DEFAULT);
    resources.add(input);
    PagedFile file = new PagedFile(input);
    file.verifyChecksum();
    MemorySegment mapped = file.slice(0, file.length());
    return encoder.sketches(mapped != null ? mapped : file.copy(0, arena.allocate(file.length())));
  }

  /** Turns batches of vectors into the parts of {@link BitSketches}. */
  private final class Encoder {
    private final Rotation rotation;
    private final float[] center;
    private final double roundingSquares;
    private final int size;
    private final int words;
    private final int fineBytes;
    private final int batch = READ_BATCH * workers.threads();
    private final MemorySegment coarse;
    private final MemorySegment fingerprints;
    private final MemorySegment fineBatch;

    Encoder(float[] center, int size, boolean forGraph) {
      this.rotation =
          Rotation.standard(forGraph ? graphWords(center.length) * Long.SIZE : center.length);
      this.center = center;
      this.roundingSquares = Math.pow(ROUNDING * Floats.length(center), 2);
      this.size = size;
      this.words = rotation.length() / Long.SIZE;
      this.fineBytes = forGraph ? BitSketches.codeBytes(Grid.MAX_BITS, words) : 0;
      this.coarse = allocateRows(BitSketches.codeBytes(1, words), size, arena);
      this.fingerprints = allocateRows(Long.BYTES, size, arena);
      this.fineBatch = arena.allocate((long) batch * fineBytes);
    }

    void encode(int[] ids, @Nullable IndexOutput fine) throws IOException {
      for (int from = 0; from < size; from += batch) {
        int first = from;
        List<float[]> vectors = source.read(ids, from, Math.min(size, from + batch));
        workers.run(
            Math.ceilDiv(vectors.size(), PIECE),
            () -> {
              Grid grid = new Grid(rotation.length());
              return piece -> {
                for (int i = piece * PIECE;
                    i < Math.min(vectors.size(), (piece + 1) * PIECE);
                    i++) {
                  encode(grid, vectors.get(i), first + i, i);
                }
              };
            });
        if (fine != null) {
          long bytes = (long) vectors.size() * fineBytes;
          byte[] codes = fineBatch.asSlice(0, bytes).toArray(ValueLayout.JAVA_BYTE);
          fine.writeBytes(codes, codes.length);
        }
      }
    }

    private void encode(Grid grid, float[] vector, int id, int placeInBatch) {
      float[] point = point(vector);
      Floats.add(point, -1, center);
      if (VectorUtil.dotProduct(point, point) <= roundingSquares) {
        Arrays.fill(point, 0);
      }
      float[] rotated = rotation.apply(point);
      grid.round(rotated, 1);
      long start = (long) id * BitSketches.codeBytes(1, words);
      grid.write(Packing.PLANES, coarse, start, -grid.squares() / 2);
      long fingerprint = Duplicates.fingerprint(rotated, grid.squares());
      for (int word = 0; word < words; word++) {
        long bits = coarse.get(Simd.LONG, start + (long) word * Long.BYTES);
        fingerprint = Duplicates.mix(fingerprint, bits);
      }
      fingerprints.setAtIndex(Simd.LONG, id, fingerprint);
      if (fineBytes > 0) {
        grid.round(rotated, Grid.MAX_BITS);
        grid.write(Packing.PLANES, fineBatch, (long) placeInBatch * fineBytes, -grid.squares() / 2);
      }
    }

    Sketches sketches(@Nullable MemorySegment fine) {
      return new BitSketches(coarse, fine, fingerprints, size, words);
    }
  }

  private static MemorySegment allocateRows(int rowBytes, int rows, Arena arena) {
    return HugePages.allocate((long) rows * rowBytes + CodeKernel.OVERREAD_BYTES, arena);
  }

  static MemorySegment copyRows(MemorySegment rows, int rowBytes, int[] ids, Arena arena) {
    MemorySegment copy = allocateRows(rowBytes, ids.length, arena);
    for (int i = 0; i < ids.length; i++) {
      MemorySegment.copy(rows, (long) ids[i] * rowBytes, copy, (long) i * rowBytes, rowBytes);
    }
    return copy;
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(resources.reversed());
  }
}
