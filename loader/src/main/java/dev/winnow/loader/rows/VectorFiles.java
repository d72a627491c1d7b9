package dev.winnow.loader.rows;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.function.IOConsumer;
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
    List<float[]> vectors = new ArrayList<>();
    read(file, role, limit, row -> vectors.add(like(vectors, Vectors.vector(row.vector()))));
    return vectors.toArray(float[][]::new);
  }

  private static float[] like(List<float[]> before, float[] vector) {
    if (!before.isEmpty() && vector.length != before.getFirst().length) {
      throw new BadInputException(
          "the vector has %d dimensions and those before it have %d",
          vector.length, before.getFirst().length);
    }
    return vector;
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
        });
  }

  /**
   * Returns each query's true neighbours as row numbers of the base vectors, best first. A list
   * padded with -1 comes back without the padding.
   */
  public static int[][] readTruth(Path file) throws IOException {
    List<int[]> truth = new ArrayList<>();
    read(file, Role.TRUTH, Integer.MAX_VALUE, row -> truth.add(Vectors.neighbours(row.vector())));
    return truth.toArray(int[][]::new);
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
    List<String> ids = new ArrayList<>();
    IOConsumer<Parts> add = row -> ids.add(row.needsId() ? Values.id(row.id()) : "" + ids.size());
    read(records, Columns.Content.RECORDS, options, Integer.MAX_VALUE, add);
    return ids;
  }

  private static void read(Path file, Role role, int limit, IOConsumer<Parts> action)
      throws IOException {
    ReadOptions options = new ReadOptions().with(o -> o.role = role);
    read(file, Columns.Content.VECTORS_FIRST, options, limit, action);
  }

  private static void read(
      Path file, Columns.Content content, ReadOptions options, int limit, IOConsumer<Parts> action)
      throws IOException {
    int rows = 0;
    List<Shard> shards = Shard.expand(List.of(file), null);
    try (Table table = new Table(shards, content, options)) {
      for (Parts row; rows < limit && (row = table.next()) != null; rows++) {
        try {
          action.accept(row);
        } catch (IllegalArgumentException e) {
          throw new BadRowException(row.place(), String.valueOf(e.getMessage()), null);
        }
      }
    }
    if (rows == 0) {
      throw new BadFileException(shards.getFirst().name(), "the file has no rows");
    }
  }
}
