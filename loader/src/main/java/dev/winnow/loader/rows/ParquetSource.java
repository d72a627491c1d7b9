package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.hardwood.InputFile;
import dev.hardwood.metadata.LogicalType;
import dev.hardwood.metadata.PhysicalType;
import dev.hardwood.reader.ParquetFileReader;
import dev.hardwood.reader.RowReader;
import dev.hardwood.row.PqList;
import dev.hardwood.row.PqMap;
import dev.hardwood.row.PqStruct;
import dev.hardwood.schema.ColumnProjection;
import dev.hardwood.schema.SchemaNode;
import dev.hardwood.schema.SchemaNode.GroupNode;
import dev.hardwood.schema.SchemaNode.PrimitiveNode;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The rows of a Parquet file. Dates and times become ISO 8601 strings. */
final class ParquetSource extends Source {
  private static final byte[] MAGIC = "PAR1".getBytes(US_ASCII);

  /** Held, because a logger's level lasts only as long as a reference to it. */
  private static final Logger HARDWOOD_LOG = Logger.getLogger("dev.hardwood");

  static {
    // It announces its choice of codecs on stderr, in the middle of a progress bar.
    if (HARDWOOD_LOG.getLevel() == null) {
      HARDWOOD_LOG.setLevel(Level.WARNING);
    }
  }

  private final ParquetFileReader file;
  private final List<SchemaNode> fields;
  private final Map<String, ParquetColumn> largeColumns = new HashMap<>();
  private @Nullable RowReader smallColumns;

  private ParquetSource(Input input, ParquetFileReader file, ReadOptions options) {

    super(input, file.getFileMetaData().numRows());
    this.file = file;
    input.<Closeable>own(file::close);
    this.fields =
        file.getFileSchema().getRootNode().children().stream()
            .filter(
                field ->
                    !options.skips(UndottedParquet.original(field.name())) && !isAlwaysNull(field))
            .toList();
  }

  static Source open(Input input, ReadOptions options) throws IOException {
    boolean startsRight = input.startsWith(MAGIC);
    Path path = input.seekable();
    if (!startsRight || !endsRight(path)) {
      throw new BadInputException(
          startsRight
              ? "the file is cut short: Parquet's footer is missing, so no row can be read"
              : "this is not a Parquet file, or it is encrypted");
    }
    ParquetFileReader file = ParquetFileReader.open(InputFile.of(path));
    List<String> dotted =
        file.getFileSchema().getRootNode().children().stream()
            .map(SchemaNode::name)
            .filter(name -> name.contains("."))
            .toList();
    if (!dotted.isEmpty()) {
      file.close();
      file = ParquetFileReader.open(new UndottedParquet(InputFile.of(path), dotted));
    }
    return new ParquetSource(input, file, options);
  }

  private static boolean endsRight(Path path) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      byte[] end = new byte[MAGIC.length];
      file.seek(file.length() - end.length);
      file.readFully(end);
      return Arrays.equals(end, MAGIC);
    }
  }

  private static boolean isAlwaysNull(SchemaNode field) {
    return field instanceof PrimitiveNode leaf
        && leaf.logicalType() instanceof LogicalType.NullType;
  }

  /** The readers start decoding at once, so they are not opened just to count rows. */
  private void start() {
    List<String> small = new ArrayList<>();
    for (SchemaNode field : fields) {
      ParquetColumn column = ParquetColumn.open(file, field);
      if (column == null) {
        small.add(field.name());
      } else {
        largeColumns.put(field.name(), input.own(column));
      }
    }
    if (!small.isEmpty()) {
      ColumnProjection projection = ColumnProjection.columns(small.toArray(String[]::new));
      smallColumns = file.buildRowReader().projection(projection).build();
      input.<Closeable>own(smallColumns::close);
    }
  }

  @Override
  @Nullable Object next() throws IOException {
    if (++position >= declaredRows) {
      return null;
    } else if (position == 0) {
      start();
    }
    if (smallColumns != null) {
      if (!smallColumns.hasNext()) {
        throw new EOFException();
      }
      smallColumns.next();
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (SchemaNode field : fields) {
      String name = UndottedParquet.original(field.name());
      ParquetColumn column = largeColumns.get(field.name());
      if (column != null) {
        values.put(name, column.next());
      } else if (smallColumns != null) {
        values.put(name, plain(smallColumns.getValue(field.name()), field));
      }
    }
    return values;
  }

  /** Copies a value out of Hardwood's views, which last only until the next row. */
  private static @Nullable Object plain(@Nullable Object value, SchemaNode node) {
    return switch (value) {
      case null -> null;
      case PqList list when node instanceof GroupNode group && group.isList() -> {
        List<@Nullable Object> items = new ArrayList<>(list.size());
        list.values().forEach(item -> items.add(plain(item, group.getListElement())));
        yield items;
      }
      case PqList list -> new ArrayList<>(list.values());
      case PqMap map when node instanceof GroupNode group -> {
        Map<String, @Nullable Object> entries = new LinkedHashMap<>();
        for (PqMap.Entry entry : map.getEntries()) {
          entries.put(String.valueOf(entry.getKey()), plain(entry.getValue(), group.getMapValue()));
        }
        yield entries;
      }
      case PqStruct struct when node instanceof GroupNode group -> {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (SchemaNode member : group.children()) {
          members.put(
              UndottedParquet.original(member.name()),
              plain(struct.getValue(member.name()), member));
        }
        yield members;
      }
      case Byte _, Short _, Integer _, Long _ when node instanceof PrimitiveNode leaf ->
          integer(((Number) value).longValue(), leaf);
      case LocalDateTime time -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
      case UUID uuid -> uuid.toString();
      case String _, Number _, Boolean _, byte[] _ -> value;
      default -> value.toString();
    };
  }

  /** Parquet stores an unsigned integer in the bits of a signed one. */
  static Number integer(long bits, PrimitiveNode leaf) {
    if (bits >= 0 || !(leaf.logicalType() instanceof LogicalType.IntType type) || type.isSigned()) {
      return bits;
    }
    if (leaf.type() == PhysicalType.INT64) {
      return new BigInteger(Long.toUnsignedString(bits));
    }
    return bits & ((1L << type.bitWidth()) - 1);
  }
}
