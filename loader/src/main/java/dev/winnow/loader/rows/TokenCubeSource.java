package dev.winnow.loader.rows;

import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An array of the shape (records, tokens, dimensions), as a column of token vectors. Tokens that
 * are all zero only pad a record to the array's shape, and are dropped.
 *
 * @param flat gives each record's values as one row
 * @param isColumnMajor whether the tokens vary fastest in that row, as in Fortran order
 */
record TokenCubeSource(Source flat, int tokens, boolean isColumnMajor) implements Source {
  @Override
  public @Nullable Object next() throws IOException {
    Object values = flat.next();
    if (values == null) {
      return null;
    }
    int dimensions = Array.getLength(values) / tokens;
    List<double[]> rows = new ArrayList<>();
    for (int token = 0; token < tokens; token++) {
      double[] row = new double[dimensions];
      boolean isPadding = true;
      for (int i = 0; i < dimensions; i++) {
        int at = isColumnMajor ? i * tokens + token : token * dimensions + i;
        row[i] = values instanceof float[] floats ? floats[at] : ((double[]) values)[at];
        isPadding &= row[i] == 0;
      }
      if (!isPadding) {
        rows.add(row);
      }
    }
    return new LinkedHashMap<>(Map.of(TokenRows.FIELD, rows));
  }

  @Override
  public Place place() {
    return flat.place();
  }

  @Override
  public double progress() {
    return flat.progress();
  }

  @Override
  public long declaredRows() {
    return flat.declaredRows();
  }

  @Override
  public void close() throws IOException {
    flat.close();
  }
}
