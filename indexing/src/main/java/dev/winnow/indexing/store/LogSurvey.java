package dev.winnow.indexing.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Looks at a log's files without opening the log, and changes nothing. */
public final class LogSurvey {
  private LogSurvey() {}

  /** Whether the log is one sound, empty file of this generation, as a commit leaves it. */
  public static boolean isEmpty(Path directory, long generation) {
    try {
      List<Path> files = DurableFiles.list(directory);
      return files.size() == 1
          && Files.size(files.getFirst()) == LogFormat.HEADER_BYTES
          && isOfEmptyLog(LogReader.header(files.getFirst(), generation));
    } catch (IOException e) {
      return false; // Opening the log will say what is wrong.
    }
  }

  private static boolean isOfEmptyLog(LogFormat.Header header) {
    return !header.sealed() && header.syncedLength() == LogFormat.HEADER_BYTES;
  }
}
