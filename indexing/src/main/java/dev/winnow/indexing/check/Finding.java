package dev.winnow.indexing.check;

import dev.winnow.indexing.disk.StoreFailures;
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

  private static final int MAX_DETAIL_CHARS = 400;

  /** Lucene names a file within a description of its input, and sometimes within a path. */
  private static final Pattern FILE =
      Pattern.compile(
          "(?<![\\w.-])(?:(?<index>_[0-9a-z]+(?:_\\w+)?\\.[a-z]{2,4}|segments_[0-9a-z]+)"
              + "|(?<log>[0-9]{12,18}\\.log)|collection\\.json)(?![\\w/.-])");

  public Finding {
    detail = detail.substring(0, Math.min(detail.length(), MAX_DETAIL_CHARS));
  }

  /**
   * Whether a filter or an id may now lead to the wrong records. Vectors, codes and graphs choose
   * none, and each record's text and metadata is verified as it is read.
   */
  boolean misleadsLookups() {
    return file.startsWith(INDEX)
        && !(file.endsWith(".wvo") || file.endsWith(".wvi") || file.endsWith(".wcd"));
  }

  /** What a failure says. If it names no file, the finding is about {@code index/} as a whole. */
  public static Finding from(Throwable failure) {
    Throwable damage = StoreFailures.cause(failure, CorruptIndexException.class);
    Matcher named = FILE.matcher(String.valueOf((damage == null ? failure : damage).getMessage()));
    String file = INDEX;
    if (named.find()) {
      String directory =
          named.group("index") != null ? INDEX : named.group("log") != null ? LOG : "";
      file = directory + named.group();
    }
    return new Finding(
        file,
        damage instanceof CorruptIndexException corrupt
            ? corrupt.getOriginalMessage()
            : String.valueOf(failure.getMessage()));
  }
}
