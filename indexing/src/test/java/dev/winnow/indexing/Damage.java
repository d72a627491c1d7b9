package dev.winnow.indexing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.stream.Stream;

/** Ways to choose a collection's files and to damage them. */
final class Damage {
  private Damage() {}

  /** Each extension in a collection's directory, and {@code segments_}. */
  static Stream<String> kindsOfFile(Path collection) throws IOException {
    return Samples.files(collection).keySet().stream()
        .filter(file -> !file.startsWith("spare") && !file.endsWith(".tmp"))
        .map(file -> file.contains("segments_") ? "segments_" : file.substring(file.indexOf('.')))
        .distinct();
  }

  static Path largest(Path collection, String kind) throws IOException {
    try (Stream<Path> files = Files.walk(collection)) {
      return files
          .filter(file -> !file.startsWith(collection.resolve("spare")))
          .filter(file -> collection.relativize(file).toString().contains(kind))
          .max(
              Comparator.comparingLong((Path file) -> file.toFile().length())
                  .thenComparing(Comparator.reverseOrder()))
          .orElseThrow();
    }
  }

  /** Changes the file in place, where it may be mapped, and returns its new content. */
  static byte[] flip(Path file, int at, int bits) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[at] ^= (byte) bits;
    Files.write(file, bytes, StandardOpenOption.WRITE);
    return bytes;
  }
}
