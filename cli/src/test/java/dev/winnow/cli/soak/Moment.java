package dev.winnow.cli.soak;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * What a server can be in the middle of when it is killed. Each is seen from outside, in {@code
 * /proc} and the data directory, so the server needs no hooks and runs as it does for users.
 */
enum Moment {
  /** A write has been sent and not answered. */
  WRITE,
  /** A thread is merging. */
  MERGE,
  /** The log has rolled over for a commit, and the file that the commit replaces is still there. */
  COMMIT,
  /** The process has started on a crashed directory and is not ready yet. */
  RECOVERY;

  static boolean isMerging(long pid) throws IOException {
    try (DirectoryStream<Path> threads =
        Files.newDirectoryStream(Path.of("/proc/" + pid, "task"))) {
      for (Path thread : threads) {
        if (nameOf(thread).startsWith("winnow-merge-")) {
          return true;
        }
      }
    }
    return false;
  }

  static boolean isCommitting(Path logDirectory) throws IOException {
    try (Stream<Path> files = Files.list(logDirectory)) {
      return files.filter(file -> file.toString().endsWith(".log")).count() > 1;
    }
  }

  private static String nameOf(Path thread) {
    try {
      return Files.readString(thread.resolve("comm"));
    } catch (IOException ended) {
      return "";
    }
  }
}
