package dev.winnow.loader.rows;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;
import org.jspecify.annotations.Nullable;

/** Reads a whole file, or a folder of shards, for a measurement. {@code -} is standard input. */
public final class VectorFiles {

  private VectorFiles() {}

  /**
   * Returns every vector of {@code file}: at least one, and all of one length.
   *
   * @throws BadFileException at the first row that cannot be read
   */
  public static float[][] readVectors(Path file, Role role) throws IOException {
    return readVectors(file, role, Integer.MAX_VALUE);
  }

  /** As {@link #readVectors(Path, Role)}, and stops after {@code limit} vectors. */
  public static float[][] readVectors(Path file, Role role, int limit) throws IOException {
    int[] dimensions = {0};
    IOFunction<Parts, float[]> sameLength =
        row -> {
          float[] vector = Vectors.vector(row.vector());
          if (dimensions[0] != 0 && vector.length != dimensions[0]) {
            throw new BadInputException(
                "the vector has %d dimensions and those before it have %d",
                vector.length, dimensions[0]);
          }
          dimensions[0] = vector.length;
          return vector;
        };
    return read(file, role, limit, sameLength).toArray(float[][]::new);
  }

  /**
   * Streams the token vectors of a file's first {@code limit} rows, which may not fit in memory.
   *
   * @throws BadFileException at the first row that has none, or that the sink refuses with an
   *     {@link IllegalArgumentException}
   */
  public static void readTokens(Path file, int limit, IOConsumer<TokenRows> sink)
      throws IOException {
    read(
        file,
        Role.BASE,
        limit,
        row -> {
          TokenRows tokens = TokenRows.of(row.tokens());
          if (tokens.dimensions() == 0) {
            throw new BadInputException("the row has no list of vectors under token_vectors");
          }
          sink.accept(tokens);
          return true;
        });
  }

  /**
   * Returns each query's true neighbours as row numbers of the base vectors, best first. A list
   * padded with -1 comes back without the padding.
   */
  public static int[][] readTruth(Path file) throws IOException {
    return read(file, Role.TRUTH, Integer.MAX_VALUE, row -> Vectors.neighbours(row.vector()))
        .toArray(int[][]::new);
  }

  /**
   * Returns the id that each row of a records file is loaded under.
   *
   * @param idColumn as {@code --id-column} names it, or null to detect it
   */
  public static List<String> readIds(Path records, @Nullable String idColumn) throws IOException {
    ReadOptions options = new ReadOptions();
    options.idColumn = idColumn;
    options.textColumn = "";
    int[] number = {-1};
    return read(
        records,
        Columns.Content.RECORDS,
        options,
        Integer.MAX_VALUE,
        row -> {
          number[0]++;
          return row.needsId() ? Values.id(row.id()) : Integer.toString(number[0]);
        });
  }

  private static <T> List<T> read(Path file, Role role, int limit, IOFunction<Parts, T> convert)
      throws IOException {
    ReadOptions options = new ReadOptions().with(o -> o.role = role);
    return read(file, Columns.Content.VECTORS_FIRST, options, limit, convert);
  }

  private static <T> List<T> read(
      Path file,
      Columns.Content content,
      ReadOptions options,
      int limit,
      IOFunction<Parts, T> convert)
      throws IOException {
    List<T> rows = new ArrayList<>();
    List<Shard> shards = Shard.expand(List.of(file), null);
    try (Table table = new Table(shards, content, options)) {
      for (Parts row; rows.size() < limit && (row = table.next()) != null; ) {
        try {
          rows.add(convert.apply(row));
        } catch (IllegalArgumentException e) {
          throw new BadRowException(row.place(), String.valueOf(e.getMessage()), null);
        }
      }
    }
    if (rows.isEmpty()) {
      throw new BadFileException(shards.getFirst().name(), "the file has no rows");
    }
    return rows;
  }
}
