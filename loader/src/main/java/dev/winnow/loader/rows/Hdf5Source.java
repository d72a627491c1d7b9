package dev.winnow.loader.rows;

import io.jhdf.HdfFile;
import io.jhdf.api.Attribute;
import io.jhdf.api.Dataset;
import io.jhdf.api.Group;
import io.jhdf.api.Node;
import io.jhdf.api.dataset.ChunkedDataset;
import io.jhdf.api.dataset.ContiguousDataset;
import io.jhdf.object.datatype.FixedPoint;
import io.jhdf.object.datatype.FloatingPoint;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One two-dimensional dataset of an HDF5 file, read a band of rows at a time. */
final class Hdf5Source extends Source {
  private static final int BAND_VALUES = 2 << 20;
  private static final int MAX_BAND_VALUES = 32 << 20;
  private static final int MAX_GROUP_DEPTH = 8;

  /** The attribute in which an ann-benchmarks file names its metric, or "". */
  final String distance;

  private final Dataset dataset;

  private final int width;
  private final int bandRows;
  private Object[] band = {};

  private Hdf5Source(Input input, HdfFile file, Dataset dataset) {

    super(input, dataset.getDimensionsAsLong()[0]);
    Attribute attribute = file.getAttribute("distance");
    this.distance = attribute == null ? "" : String.valueOf(attribute.getData());
    this.dataset = dataset;

    this.width = (int) dataset.getDimensionsAsLong()[1];
    int fitting = Math.max(1, BAND_VALUES / width);
    if (dataset instanceof ChunkedDataset chunked) {
      // A chunk is decompressed once for each band that it touches.
      int chunkRows = chunked.getChunkDimensions()[0];
      fitting = Math.min(Math.ceilDiv(fitting, chunkRows) * chunkRows, MAX_BAND_VALUES / width);
    }
    boolean canSlice = dataset instanceof ChunkedDataset || dataset instanceof ContiguousDataset;
    this.bandRows = canSlice ? fitting : Integer.MAX_VALUE;
  }

  static Source open(Input input, ReadOptions options) throws IOException {
    Path path = input.seekable();
    HdfFile file = new HdfFile(path);
    input.<Closeable>own(file::close);
    long missing =
        file.getHdfBackingStorage().getSuperblock().getEndOfFileAddress() - Files.size(path);
    if (missing > 0) {
      throw new BadInputException("the file is cut short by %d bytes", missing);
    }
    Hdf5Source source = new Hdf5Source(input, file, choose(file, options));
    String distance =
        source.distance.isEmpty() ? "" : "; the file's distance is " + Values.show(source.distance);
    String dataset = Values.show(source.dataset.getPath());
    options.notes.accept(input.name() + ": vector from dataset " + dataset + distance);
    return source;
  }

  private static Dataset choose(HdfFile file, ReadOptions options) {
    Map<String, Dataset> matrices = new LinkedHashMap<>();
    collect(file, 0, matrices);
    String given = options.dataset == null ? null : options.dataset.replaceFirst("^/", "");
    Set<String> byRole =
        switch (options.role) {
          case BASE -> Set.of("train", "base");
          case QUERIES -> Set.of("test", "queries", "query");
          case TRUTH -> Set.of("neighbors");
        };
    List<Set<String>> usual =
        Stream.concat(Stream.of(byRole), ColumnNames.vector(options.role).stream()).toList();
    List<String> found = ColumnNames.find(matrices.keySet(), given, usual);
    if (found.isEmpty() && given == null) {
      found = List.copyOf(matrices.keySet());
    }
    Dataset dataset = found.size() == 1 ? matrices.get(found.getFirst()) : null;
    if (dataset != null) {
      return dataset;
    }
    if (matrices.isEmpty()) {
      throw new BadInputException("the file has no two-dimensional dataset of numbers");
    }
    String cause =
        options.role == Role.BASE
            ? "no one dataset is called 'train'; choose with --dataset"
            : "no one dataset is named for the " + options.role.name().toLowerCase(Locale.ROOT);
    throw new BadInputException(
        "%s; the datasets are %s",
        given == null ? cause : "there is no dataset " + Values.show(given), matrices.keySet());
  }

  private static void collect(Group group, int depth, Map<String, Dataset> matrices) {
    for (Node node : group) {
      if (node instanceof Dataset dataset && isMatrix(dataset)) {
        matrices.put(dataset.getPath().substring(1), dataset);
      } else if (node instanceof Group inner && depth < MAX_GROUP_DEPTH) {
        collect(inner, depth + 1, matrices);
      }
    }
  }

  private static boolean isMatrix(Dataset dataset) {
    long[] shape = dataset.getDimensionsAsLong();
    return shape.length == 2
        && shape[1] > 0
        && shape[1] <= MatrixSource.MAX_WIDTH
        && (dataset.getDataType() instanceof FloatingPoint
            || dataset.getDataType() instanceof FixedPoint);
  }

  @Override
  @Nullable Object next() {
    long row = ++position;
    if (row >= declaredRows) {
      return null;
    }
    int rowInBand = (int) (row % bandRows);
    if (rowInBand == 0) {
      if (dataset.isEmpty()) {
        throw new BadInputException(dataset.getPath() + " was never written");
      }
      long rows = declaredRows;
      int[] shape = {(int) Math.min(bandRows, rows - row), width};
      band = new Object[0];
      band =
          (Object[])
              (rows <= bandRows ? dataset.getData() : dataset.getData(new long[] {row, 0}, shape));
    }
    Object values = band[rowInBand];
    if (values instanceof float[] || values instanceof double[]) {
      return values;
    }
    double[] numbers = new double[width];
    for (int i = 0; i < width; i++) {
      numbers[i] = ((Number) Array.get(values, i)).doubleValue();
    }
    return numbers;
  }
}
