package dev.winnow.cli.options;

import dev.winnow.loader.input.Format;
import dev.winnow.loader.input.ReadOptions;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The mixin that overrides what the file readers would detect. */
public final class ReadingOptions {
  @Option(
      names = "--columns",
      paramLabel = "NAME",
      split = ",",
      description = "The names of the columns of a file without a header, as in id,text,vector.")
  private List<String> columns = new ArrayList<>();

  @Option(
      names = "--id-column",
      paramLabel = "NAME",
      description =
          "The column of ids, or a path such as doc.key; '' numbers the rows. Default: id or _id,"
              + " else row numbers.")
  private @Nullable String idColumn;

  @Option(
      names = "--id-prefix",
      paramLabel = "TEXT",
      description = "Goes before row numbers used as ids, to keep them apart from another load's.")
  private String idPrefix = "";

  @Option(
      names = "--vector-column",
      paramLabel = "NAME",
      description = "The column of vectors. Default: vector, embedding, emb, values and the like.")
  private @Nullable String vectorColumn;

  @Option(
      names = "--vector-dtype",
      paramLabel = "TYPE",
      description = "Of vectors as bytes or base64: float16, float32, float64, int8 or uint8.")
  private @Nullable Dtype dtype;

  @Option(
      names = "--text-column",
      paramLabel = "NAME",
      description = "The column for text search; '' for none. Default: text, content and the like.")
  private @Nullable String textColumn;

  @Option(
      names = "--skip-columns",
      paramLabel = "NAME",
      split = ",",
      description = "Columns to leave out. All others become metadata.")
  private List<String> skippedColumns = new ArrayList<>();

  @Option(
      names = "--string-columns",
      paramLabel = "NAME",
      split = ",",
      description = "CSV columns to keep as strings, whatever they look like.")
  private List<String> stringColumns = new ArrayList<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = FormatName.class,
      description =
          "npy, fvecs, bvecs, ivecs, fbin, ibin, u8bin, i8bin, idx, hdf5, parquet, json or csv."
              + " Default: by content and name.")
  private @Nullable Format format;

  @Option(
      names = "--dataset",
      paramLabel = "NAME",
      description =
          "Where the rows are, if there is a choice: an HDF5 dataset, a table in an SQL dump, or"
              + " a path in JSON.")
  private @Nullable String dataset;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      converter = Encoding.class,
      description = "Of text without a byte order mark, such as windows-1252. Default: UTF-8.")
  private @Nullable Charset encoding;

  @Option(
      names = "--separator",
      paramLabel = "CHAR",
      converter = Separator.class,
      description = "Between CSV cells: a character, 'tab' or 'space'. Default: detected.")
  private @Nullable Character separator;

  @Option(
      names = "--decimal",
      paramLabel = "MARK",
      converter = DecimalMark.class,
      description = "The decimal mark of CSV numbers, '.' or ','. Default: detected.")
  private @Nullable Character decimalMark;

  @Option(names = "--no-quotes", description = "Quotation marks in CSV cells are plain characters.")
  private boolean hasNoQuotes;

  @Option(
      names = "--escapes",
      negatable = true,
      description = "Whether cells have PostgreSQL's \\n, \\t and \\N. Default: detected.")
  private @Nullable Boolean hasEscapes;

  private enum Dtype {
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    UINT8
  }

  public ReadOptions toReadOptions() {
    return new ReadOptions()
        .idColumn(idColumn)
        .idPrefix(idPrefix)
        .vectorColumn(vectorColumn)
        .textColumn(textColumn)
        .skipColumns(skippedColumns)
        .stringColumns(stringColumns)
        .format(format)
        .dataset(dataset)
        .encoding(encoding)
        .separator(separator)
        .decimalMark(decimalMark)
        .quotes(!hasNoQuotes)
        .escapes(hasEscapes)
        .columns(columns.stream().map(String::strip).toList())
        .vectorDtype(dtype == null ? null : dtype.name());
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
