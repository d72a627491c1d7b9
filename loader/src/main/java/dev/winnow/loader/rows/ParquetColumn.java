package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hardwood.metadata.LogicalType;
import dev.hardwood.metadata.PhysicalType;
import dev.hardwood.reader.ColumnReader;
import dev.hardwood.reader.ParquetFileReader;
import dev.hardwood.reader.Validity;
import dev.hardwood.schema.SchemaNode;
import dev.hardwood.schema.SchemaNode.GroupNode;
import dev.hardwood.schema.SchemaNode.PrimitiveNode;
import java.io.Closeable;
import java.io.EOFException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column with large values, a list of numbers, a list of those or a string, in small
 * batches.
 *
 * <p>Hardwood's row reader sizes its batches as if every value were a few bytes, and so would hold
 * hundreds of thousands of vectors at once. Only its column reader takes a batch size.
 */
final class ParquetColumn implements Closeable {
  private static final int BATCH_ROWS = 256;

  /** A record's token vectors may take megabytes. */
  private static final int BATCH_ROWS_OF_TOKENS = 8;

  private final ColumnReader reader;
  private final PrimitiveNode leaf;

  /** How many lists lie around a value: 0, 1 or 2. */
  private final int depth;

  private int row;
  private int rows;

  private ParquetColumn(ParquetFileReader file, PrimitiveNode leaf, int depth) {
    this.reader =
        file.buildColumnReader(leaf.columnIndex())
            .batchSize(depth == 2 ? BATCH_ROWS_OF_TOKENS : BATCH_ROWS)
            .build();
    this.leaf = leaf;
    this.depth = depth;
  }

  /** Returns a reader for {@code field}, or null if it is for the row reader. */
  static @Nullable ParquetColumn open(ParquetFileReader file, SchemaNode field) {
    if (field instanceof PrimitiveNode leaf && leaf.maxRepetitionLevel() == 0) {
      boolean isBytes = leaf.type() == PhysicalType.BYTE_ARRAY && leaf.logicalType() == null;
      return isBytes || leaf.logicalType() instanceof LogicalType.StringType
          ? new ParquetColumn(file, leaf, 0)
          : null;
    }
    SchemaNode element = field;
    int depth = 0;
    for (; depth < 2 && element instanceof GroupNode group && group.isList(); depth++) {
      element = group.getListElement();
    }
    return depth > 0 && element instanceof PrimitiveNode leaf && isNumber(leaf)
        ? new ParquetColumn(file, leaf, depth)
        : null;
  }

  private static boolean isNumber(PrimitiveNode leaf) {
    LogicalType logical = leaf.logicalType();
    return switch (leaf.type()) {
      case FLOAT, DOUBLE -> true;
      case INT32, INT64 -> logical == null || logical instanceof LogicalType.IntType;
      default -> logical instanceof LogicalType.Float16Type;
    };
  }

  @Nullable Object next() throws EOFException {
    while (row == rows) {
      if (!reader.nextBatch()) {
        throw new EOFException();
      }
      row = 0;
      rows = reader.getRecordCount();
    }
    int i = row++;
    if (depth > 0) {
      return listAt(0, i);
    }
    if (reader.getLeafValidity().isNull(i)) {
      return null;
    }
    int[] offsets = reader.getBinaryOffsets();
    byte[] bytes = Arrays.copyOfRange(reader.getBinaryValues(), offsets[i], offsets[i + 1]);
    return leaf.logicalType() == null ? bytes : new String(bytes, UTF_8);
  }

  private @Nullable Object listAt(int layer, int i) {
    if (reader.getLayerValidity(layer).isNull(i)) {
      return null;
    }
    int[] offsets = reader.getLayerOffsets(layer);
    if (layer == depth - 1) {
      return numbers(offsets[i], offsets[i + 1]);
    }
    List<@Nullable Object> lists = new ArrayList<>();
    for (int inner = offsets[i]; inner < offsets[i + 1]; inner++) {
      lists.add(listAt(layer + 1, inner));
    }
    return lists;
  }

  private Object numbers(int from, int to) {
    Validity validity = reader.getLeafValidity();
    if (!validity.hasNulls() && leaf.type() == PhysicalType.FLOAT) {
      return Arrays.copyOfRange(reader.getFloats(), from, to);
    }
    if (!validity.hasNulls() && leaf.type() == PhysicalType.DOUBLE) {
      return Arrays.copyOfRange(reader.getDoubles(), from, to);
    }
    List<@Nullable Object> values = new ArrayList<>(to - from);
    for (int i = from; i < to; i++) {
      values.add(validity.isNull(i) ? null : number(i));
    }
    return values;
  }

  private Object number(int i) {
    return switch (leaf.type()) {
      case FLOAT -> reader.getFloats()[i];
      case DOUBLE -> reader.getDoubles()[i];
      case INT32 -> ParquetSource.integer(reader.getInts()[i], leaf);
      case INT64 -> ParquetSource.integer(reader.getLongs()[i], leaf);
      default ->
          Float.float16ToFloat(
              ByteBuffer.wrap(reader.getBinaryValues())
                  .order(ByteOrder.LITTLE_ENDIAN)
                  .getShort(reader.getBinaryOffsets()[i]));
    };
  }

  @Override
  public void close() {
    reader.close();
  }
}
