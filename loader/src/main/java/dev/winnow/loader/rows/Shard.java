package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One file to read.
 *
 * @param bytes the size on disk, or -1 for a pipe
 * @param partition the columns that its folders spell, as in {@code lang=en/part-0.parquet}
 */
record Shard(Path path, long bytes, Map<String, Object> partition) {
  static final Path STANDARD_INPUT = Path.of("-");

  private static final Pattern DIGITS = Pattern.compile("\\d+");
  private static final Pattern PARTITION = Pattern.compile("([^=]+)=((?:[^%]|%\\p{XDigit}{2})*+)");

  /** Replaces each folder by the data files below it, with part-2 before part-10. */
  static List<Shard> expand(List<Path> paths, @Nullable Format format) throws IOException {
    List<Shard> shards = new ArrayList<>();
    for (Path path : paths) {
      if (path.equals(STANDARD_INPUT)) {
        shards.add(new Shard(path, -1, Map.of()));
      } else if (!Files.exists(path)) {
        throw new NoSuchFileException(path.toString());
      } else if (!Files.isReadable(path)) {
        throw new AccessDeniedException(path.toString());
      } else if (Files.isDirectory(path)) {
        for (Path file : list(path, format)) {
          shards.add(new Shard(file, Files.size(file), partition(path.relativize(file))));
        }
      } else {
        shards.add(new Shard(path, Files.isRegularFile(path) ? Files.size(path) : -1, Map.of()));
      }
    }
    return shards;
  }

  private static List<Path> list(Path folder, @Nullable Format wanted) throws IOException {
    List<Path> files;
    try (Stream<Path> all = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
      files =
          all.filter(file -> Files.isRegularFile(file) && !isHidden(folder.relativize(file)))
              .filter(file -> Format.ofFileName(file) != null)
              .filter(file -> wanted == null || Format.ofFileName(file) == wanted)
              .sorted(Comparator.comparing(Shard::sortKey).thenComparing(Path::toString))
              .toList();
    }
    if (files.isEmpty()) {
      throw new BadFileException(folder.toString(), "the folder has no file of vectors or records");
    }
    for (Path file : files) {
      if (Format.ofFileName(file) != Format.ofFileName(files.getFirst())) {
        throw new BadFileException(
            folder.toString(),
            "the folder mixes formats, such as %s and %s; name the files, or choose with --format"
                .formatted(folder.relativize(files.getFirst()), folder.relativize(file)));
      }
    }
    return files;
  }

  /** Spark's {@code _SUCCESS} and {@code _temporary}, checksums, version control and the like. */
  private static boolean isHidden(Path relative) {
    for (Path name : relative) {
      if (name.toString().matches("\\..*|_[^=]*")) {
        return true;
      }
    }
    return false;
  }

  private static String sortKey(Path file) {
    return DIGITS
        .matcher(file.toString())
        .replaceAll(digits -> "0".repeat(Math.max(0, 20 - digits.group().length())) + "$0");
  }

  private static Map<String, Object> partition(Path relative) {
    Map<String, Object> columns = new LinkedHashMap<>();
    for (int i = 0; i < relative.getNameCount() - 1; i++) {
      Matcher folder = PARTITION.matcher(relative.getName(i).toString());
      if (folder.matches() && !folder.group(2).equals("__HIVE_DEFAULT_PARTITION__")) {
        String value = URLDecoder.decode(folder.group(2).replace("+", "%2B"), UTF_8);
        boolean isInteger = value.matches("0|-?[1-9]\\d{0,17}");
        columns.put(folder.group(1), isInteger ? Long.valueOf(value) : value);
      }
    }
    return columns;
  }

  /** What messages call the file. */
  String name() {
    return path.equals(STANDARD_INPUT) ? "standard input" : path.toString();
  }

  boolean isPipe() {
    return bytes < 0;
  }

  InputStream open() throws IOException {
    return path.equals(STANDARD_INPUT) ? System.in : new FileInputStream(path.toFile());
  }
}
