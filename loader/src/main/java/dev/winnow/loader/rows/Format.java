package dev.winnow.loader.rows;

import java.nio.file.Path;
import java.util.Locale;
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
}
