package dev.winnow.loader.rows;

import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/**
 * The flags that override what the readers would detect. Null means detect. Column names match in
 * any letter case, and may be dotted paths.
 */
public final class ReadOptions implements Cloneable {
  @Option(
      names = "--columns",
      paramLabel = "NAME",
      split = "\\s*,\\s*",
      splitSynopsisLabel = ",",
      description = "The names of the columns of a file without a header, as in id,text,vector.")
  List<String> columns = new ArrayList<>();

  @Option(
      names = "--id-column",
      paramLabel = "NAME",
      description =
          "The column of ids, or a path such as doc.key; '' numbers the rows. Default: id or _id,"
              + " else row numbers.")
  @Nullable String idColumn;

  @Option(
      names = "--id-prefix",
      paramLabel = "TEXT",
      description = "Goes before row numbers used as ids, to keep them apart from another load's.")
  String idPrefix = "";

  @Option(
      names = "--vector-column",
      paramLabel = "NAME",
      description = "The column of vectors. Default: vector, embedding, emb, values and the like.")
  @Nullable String vectorColumn;

  @Option(
      names = "--token-column",
      paramLabel = "NAME",
      description = "The column of token vectors; '' for none. Default: token_vectors.")
  @Nullable String tokenColumn;

  @Option(
      names = "--vector-dtype",
      paramLabel = "TYPE",
      description = "Of vectors as bytes or base64: float16, float32, float64, int8 or uint8.")
  @Nullable Element vectorDtype;

  @Option(
      names = "--text-column",
      paramLabel = "NAME",
      description = "The column for text search; '' for none. Default: text, content and the like.")
  @Nullable String textColumn;

  @Option(
      names = "--skip-columns",
      paramLabel = "NAME",
      split = ",",
      description = "Columns to leave out. All others become metadata.")
  List<String> skippedColumns = new ArrayList<>();

  @Option(
      names = "--string-columns",
      paramLabel = "NAME",
      split = ",",
      description = "CSV columns to keep as strings, whatever they look like.")
  List<String> stringColumns = new ArrayList<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = FormatName.class,
      description =
          "npy, fvecs, bvecs, ivecs, fbin, ibin, u8bin, i8bin, idx, hdf5, parquet, json or csv."
              + " Default: by content and name.")
  @Nullable Format format;

  @Option(
      names = "--dataset",
      paramLabel = "NAME",
      description =
          "Where the rows are, if there is a choice: an HDF5 dataset, a table in an SQL dump, or"
              + " a path in JSON.")
  @Nullable String dataset;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      converter = Encoding.class,
      description = "Of text without a byte order mark, such as windows-1252. Default: UTF-8.")
  @Nullable Charset encoding;

  @Option(
      names = "--separator",
      paramLabel = "CHAR",
      converter = Separator.class,
      description = "Between CSV cells: a character, 'tab' or 'space'. Default: detected.")
  @Nullable Character separator;

  @Option(
      names = "--decimal",
      paramLabel = "MARK",
      converter = DecimalMark.class,
      description = "The decimal mark of CSV numbers, '.' or ','. Default: detected.")
  @Nullable Character decimalMark;

  @Option(names = "--no-quotes", description = "Quotation marks in CSV cells are plain characters.")
  boolean hasNoQuotes;

  @Option(
      names = "--escapes",
      negatable = true,
      description = "Whether cells have PostgreSQL's \\n, \\t and \\N. Default: detected.")
  @Nullable Boolean hasEscapes;

  Role role = Role.BASE;

  /** Receives, on the reading thread, what was detected and what a user may want to correct. */
  public Consumer<String> notes = _ -> {};

  /** A copy, for a reader that assumes more of one file than the flags say. */
  ReadOptions with(Consumer<ReadOptions> change) {
    try {
      ReadOptions copy = (ReadOptions) super.clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  /** Whether a top-level column holds token vectors, which are never guessed from their shape. */
  boolean holdsTokens(String column) {
    return tokenColumn == null
        ? column.equalsIgnoreCase(TokenRows.FIELD) && !column.equalsIgnoreCase(vectorColumn)
        : !column.isEmpty() && column.equalsIgnoreCase(tokenColumn);
  }

  boolean skips(String column) {
    return skippedColumns.stream().anyMatch(column::equalsIgnoreCase);
  }

  /** Spells out every option that affects the rows read, which is how a checkpoint is found. */
  @Override
  public String toString() {
    return List.of(
            Arrays.asList(columns, idColumn, idPrefix, vectorColumn, textColumn, skippedColumns),
            Arrays.asList(role, format, dataset, vectorDtype, stringColumns, tokenColumn),
            Arrays.asList(encoding, separator, decimalMark, hasNoQuotes, hasEscapes))
        .toString();
  }

  static final class FormatName implements ITypeConverter<Format> {
    @Override
    public Format convert(String text) {
      Format named = Format.named(text);
      if (named == null) {
        String all = Arrays.toString(Format.values()).toLowerCase(Locale.ROOT);
        throw new TypeConversionException("'" + text + "' is not one of " + all);
      }
      return named;
    }
  }

  static final class Encoding implements ITypeConverter<Charset> {
    @Override
    public Charset convert(String text) {
      Charset charset = Charset.forName(text.replaceFirst("(?i)^latin-", "latin"), null);
      if (charset == null) {
        throw new TypeConversionException("'" + text + "' is not an encoding such as windows-1252");
      }
      return charset;
    }
  }

  static final class Separator implements ITypeConverter<Character> {
    @Override
    public Character convert(String text) {
      return switch (text) {
        case "tab", "\\t" -> '\t';
        case "space" -> ' ';
        case String one when one.matches("[^\"\\r\\n]") -> one.charAt(0);
        default -> throw new TypeConversionException("'" + text + "' cannot separate cells");
      };
    }
  }

  static final class DecimalMark implements ITypeConverter<Character> {
    @Override
    public Character convert(String text) {
      if (!text.matches("[.,]")) {
        throw new TypeConversionException("'" + text + "' is neither '.' nor ','");
      }
      return text.charAt(0);
    }
  }
}
