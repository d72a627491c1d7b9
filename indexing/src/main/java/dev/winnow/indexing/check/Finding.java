package dev.winnow.indexing.check;

import java.nio.file.NoSuchFileException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.lucene.index.CorruptIndexException;

/**
 * One damaged file.
 *
 * @param file its path within the collection's directory, such as {@code index/_3.tim}
 * @param detail what is wrong with it, for the user
 */
public record Finding(String file, String detail) {
  static final String INDEX = "index/";
  static final String LOG = "log/";
  static final String MANIFEST = "collection.json";
  static final String MISSING = "the file is missing";

  private static final int MAX_DETAIL_CHARS = 400;

  /** An exception's resource is a path, or Lucene's description of an input that contains one. */
  private static final Pattern FILE =
      Pattern.compile(
          "(?<![\\w.-])(?:(?<index>_[0-9a-z]+(?:_\\w+)?\\.[a-z]{2,4}|segments_[0-9a-z]+)"
              + "|(?<log>[0-9]{12,18}\\.log)|collection\\.json)(?![\\w/.-])");

  public Finding {
    detail = detail.substring(0, Math.min(detail.length(), MAX_DETAIL_CHARS));
  }

  /** Whether a lookup by filter or id may read this file. None reads vectors, codes or bodies. */
  boolean breaksLookups() {
    return file.startsWith(INDEX)
        && !(file.endsWith(".wvo") || file.endsWith(".wvi") || file.endsWith(".wcd"));
  }

  /** The file that a failure is about or, if it names none, {@code index/} as a whole. */
  public static Finding from(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CorruptIndexException e) {
        return new Finding(fileIn(e.getResourceDescription()), e.getOriginalMessage());
      } else if (cause instanceof NoSuchFileException e) {
        return new Finding(fileIn(e.getFile()), MISSING);
      }
    }
    return new Finding(INDEX, String.valueOf(failure.getMessage()));
  }

  private static String fileIn(String resource) {
    Matcher named = FILE.matcher(resource);
    if (!named.find()) {
      return INDEX;
    }
    String directory = named.group("index") != null ? INDEX : named.group("log") != null ? LOG : "";
    return directory + named.group();
  }
}
