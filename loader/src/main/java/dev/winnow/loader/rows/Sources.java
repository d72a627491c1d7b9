package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Recognises a file's format and opens the reader for it. */
final class Sources {
  private static final Map<String, Format> MAGIC =
      Map.of(
          NpyHeader.MAGIC, Format.NPY, "\u0089HDF\r\n", Format.HDF5, "PAR1\u0015", Format.PARQUET);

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

  private Sources() {}

  static Source open(Path file, ReadOptions options) throws IOException {
    Input input = null;
    try {
      input = Input.open(file);
      return open(input, file, options);
    } catch (IOException | RuntimeException e) {
      if (input != null) {
        input.close();
      }
      throw BadFileException.at(Input.nameOf(file), e);
    }
  }

  private static Source open(Input input, Path file, ReadOptions options) throws IOException {
    byte[] head = input.peek(32);
    if (head.length == 0) {
      throw new BadFileException(input.name(), "the file is empty");
    }
    String start = new String(head, ISO_8859_1);
    for (Map.Entry<String, String> advice : ADVICE.entrySet()) {
      if (start.startsWith(advice.getKey())) {
        throw new BadFileException(input.name(), advice.getValue());
      }
    }
    Format format = options.format != null ? options.format : Format.ofFileName(file);
    for (Map.Entry<String, Format> magic : MAGIC.entrySet()) {
      if (start.startsWith(magic.getKey())) {
        format = magic.getValue();
      }
    }
    if (format == null && MatrixSource.idxElement(head) != null) {
      format = Format.IDX;
    }
    return switch (format) {
      case NPY -> NpyHeader.open(input);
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
      case JSON, CSV -> openText(TextInput.open(input, options), file, format, options);
      case null -> openText(TextInput.open(input, options), file, null, options);
    };
  }

  /** If {@code format} is null, the file could be anything. */
  private static Source openText(
      TextInput text, Path file, @Nullable Format format, ReadOptions options) throws IOException {
    Source words = format == Format.JSON ? null : WordVectors.open(text, options);
    if (words != null) {
      return words;
    }
    boolean isBinary =
        text.head().chars().limit(format == null ? 4096 : 32).filter(c -> c < '\t').count() > 1;
    if (isBinary && (format == null || options.encoding == null)) {
      throw new BadFileException(
          text.name(),
          "this is not UTF-8 text; name a binary format with --format, or UTF-16 that has no byte"
              + " order mark with --encoding utf-16le or utf-16be");
    }
    if (format == Format.JSON || (format == null && JsonSource.looksLikeJson(text))) {
      return JsonSource.open(text, options);
    }
    if (!SqlDump.isOne(text)) {
      return CsvSource.open(text, options);
    }
    if (options.dataset == null && !text.isHeadWhole() && Input.sizeOf(file) >= 0) {
      try (Input again = Input.open(file)) {
        SqlDump.checkForOneTable(TextInput.open(again, options), options);
      }
    }
    return SqlDump.open(text, options);
  }
}
