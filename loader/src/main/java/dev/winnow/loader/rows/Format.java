package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The formats that can be read. Any of them may be compressed with gzip or zstd. */
enum Format {
  NPY("npy"),
  FVECS("fvecs"),
  BVECS("bvecs"),
  IVECS("ivecs"),
  FBIN("fbin"),
  IBIN("ibin"),
  U8BIN("u8bin"),
  I8BIN("i8bin"),
  IDX("idx|idx\\d-[a-z]+"),
  HDF5("hdf5|h5|hdf"),
  PARQUET("parquet|parq|pq"),
  /** JSON Lines, or one JSON array of rows. */
  JSON("jsonl|ndjson|json"),
  /** Delimited text, whatever the separator. */
  CSV("csv|tsv|tab");

  private static final Map<String, Format> MAGIC =
      Map.of(MatrixSource.NPY_MAGIC, NPY, "\u0089HDF\r\n", HDF5, "PAR1\u0015", PARQUET);

  /** Files that people are likely to try, by their first bytes. */
  private static final Map<String, String> ADVICE =
      Map.of(
          "PK\u0003\u0004",
          "this is a zip archive, as .npz, .xlsx and PyTorch files are; unzip an .npz, save a sheet"
              + " as CSV, or save a tensor with numpy.save",
          "\u0080\u0004\u0095",
          "this is a Python pickle; save the array with numpy.save",
          "\u0080\u0005\u0095",
          "this is a Python pickle; save the array with numpy.save",
          "PGDMP",
          "this is an archive of pg_dump; pipe it in as a script, with pg_restore -f -",
          "ARROW1",
          "this is an Arrow or Feather file; write it as Parquet",
          "BZh91AY",
          "this is compressed with bzip2; decompress it, or pipe it in",
          "\u00fd7zXZ",
          "this is compressed with xz; decompress it, or pipe it in",
          "version https://git-lfs",
          "this is a Git LFS pointer and not the data; run 'git lfs pull'",
          "<!DOCTYPE html",
          "this is a web page; the download may have failed");

  private final String extensions;

  Format(String extensions) {
    this.extensions = extensions;
  }

  /** The format with this name or usual file extension, in any letter case, or null. */
  static @Nullable Format named(String name) {
    String lowerCase = name.toLowerCase(Locale.ROOT);
    return Stream.of(values())
        .filter(format -> lowerCase.matches(format.extensions))
        .findFirst()
        .orElse(null);
  }

  static @Nullable Format ofFileName(Path file) {
    String name = String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT);
    // The MNIST files are called "train-images-idx3-ubyte.gz".
    String plain = name.replaceFirst("\\.(gz|zst)$", "").replace("-idx", ".idx");
    int dot = plain.lastIndexOf('.');
    return dot < 0 ? null : named(plain.substring(dot + 1));
  }

  /** Recognises a file's format and opens the reader for it. */
  static Source open(Shard shard, ReadOptions options) throws IOException {
    Input input = new Input(shard);
    try {
      input.decompress();
      return open(input, options);
    } catch (IOException | RuntimeException e) {
      input.close();
      throw BadFileException.at(shard.name(), e);
    }
  }

  private static Source open(Input input, ReadOptions options) throws IOException {
    byte[] head = input.peek(32);
    if (head.length == 0) {
      throw new BadInputException("the file is empty");
    }
    String start = new String(head, ISO_8859_1);
    for (Map.Entry<String, String> advice : ADVICE.entrySet()) {
      if (start.startsWith(advice.getKey())) {
        throw new BadInputException(advice.getValue());
      }
    }
    Format format = options.format != null ? options.format : ofFileName(input.shard.path());
    for (Map.Entry<String, Format> magic : MAGIC.entrySet()) {
      if (start.startsWith(magic.getKey())) {
        format = magic.getValue();
      }
    }
    if (format == null && MatrixSource.idxElement(head) != null) {
      format = IDX;
    }
    return switch (format) {
      case NPY -> MatrixSource.openNpy(input);
      case FVECS -> new VecsSource(input, Element.FLOAT32);
      case BVECS -> new VecsSource(input, Element.UINT8);
      case IVECS -> new VecsSource(input, Element.INT32);
      case FBIN -> MatrixSource.openBin(input, Element.FLOAT32, options.role);
      case IBIN -> MatrixSource.openBin(input, Element.INT32, options.role);
      case U8BIN -> MatrixSource.openBin(input, Element.UINT8, options.role);
      case I8BIN -> MatrixSource.openBin(input, Element.INT8, options.role);
      case IDX -> MatrixSource.openIdx(input);
      case HDF5 -> Hdf5Source.open(input, options);
      case PARQUET -> ParquetSource.open(input, options);
      case JSON, CSV -> openText(input, format, options);
      case null -> openText(input, null, options);
    };
  }

  /** If {@code format} is null, the file could be anything. */
  private static Source openText(Input input, @Nullable Format format, ReadOptions options)
      throws IOException {
    TextInput text = TextInput.open(input, options);
    Source words = format == JSON ? null : WordVectors.open(text, options);
    if (words != null) {
      return words;
    }
    boolean isBinary =
        text.head().chars().limit(format == null ? 4096 : 32).filter(c -> c < '\t').count() > 1;
    if (isBinary && (format == null || options.encoding == null)) {
      throw new BadInputException(
          "this is not UTF-8 text; name a binary format with --format, or UTF-16 that has no byte"
              + " order mark with --encoding utf-16le or utf-16be");
    }
    if (format == JSON || (format == null && JsonSource.looksLikeJson(text))) {
      return JsonSource.open(text, options);
    }
    return SqlDump.isOne(text) ? SqlDump.open(text, options) : CsvSource.open(text, options);
  }
}
