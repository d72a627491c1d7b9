package dev.winnow.loader.rows;

import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;
import static org.apache.commons.io.ByteOrderMark.UTF_32BE;
import static org.apache.commons.io.ByteOrderMark.UTF_32LE;
import static org.apache.commons.io.ByteOrderMark.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** The characters of a text file. Its start can be examined before it is read. */
final class TextInput extends Reader {
  private static final int HEAD_CHARS = 2 << 20;

  /** Bounds the memory that an unclosed quote or a missing line end can take. */
  private static final int MAX_ROW_CHARS = 32 << 20;

  /** Stands for undecodable bytes. No valid text has a lone surrogate, as it may have U+FFFD. */
  private static final char UNDECODABLE = '\udfff';

  final Input input;
  private final Charset charset;
  private final Reader rest;

  private final String head;
  private boolean isHeadWhole;
  private @Nullable IOException failureAfterHead;
  private final BufferedReader lines = new BufferedReader(this, 1 << 16);

  /** How many characters have been read. */
  long position;

  /**
   * The number of the line that {@link #readLine} last read. It starts at those before this text.
   */
  long line;

  private long rowStart;

  private TextInput(Input input, Charset charset, Reader rest, long linesBefore) {
    this.input = input;
    this.charset = charset;
    this.rest = rest;
    this.line = linesBefore;
    StringBuilder start = new StringBuilder();
    char[] buffer = new char[8192];
    try {
      while (start.length() < HEAD_CHARS && !isHeadWhole) {
        int count = rest.read(buffer);
        isHeadWhole = count < 0;
        start.append(buffer, 0, Math.max(count, 0));
      }
    } catch (IOException e) {
      // Thrown when reading gets there, so that the message can name the row.
      failureAfterHead = e;
    }
    this.head = withoutMark(start.toString());
  }

  /** Decodes by the byte order mark, else as the options say, else as UTF-8. */
  static TextInput open(Input input, ReadOptions options) throws IOException {
    Charset unmarked = options.encoding != null ? options.encoding : StandardCharsets.UTF_8;
    BOMInputStream bytes =
        BOMInputStream.builder()
            .setInputStream(input.stream())
            .setByteOrderMarks(UTF_8, UTF_16LE, UTF_16BE, UTF_32LE, UTF_32BE)
            .get();
    Charset charset = bytes.hasBOM() ? Charset.forName(bytes.getBOMCharsetName()) : unmarked;
    CharsetDecoder decoder =
        charset
            .newDecoder()
            .onMalformedInput(CodingErrorAction.REPLACE)
            .onUnmappableCharacter(CodingErrorAction.REPLACE)
            .replaceWith(String.valueOf(UNDECODABLE));
    return new TextInput(input, charset, new InputStreamReader(bytes, decoder), 0);
  }

  /** A part of this text, which {@code part} reads from it, and which follows so many lines. */
  TextInput section(Reader part, long linesBefore) {
    return new TextInput(input, charset, part, linesBefore);
  }

  /** The lines of {@link #head}, less one that it ends inside. */
  Stream<String> wholeLines() {
    return (isHeadWhole ? head : head.substring(0, head.lastIndexOf('\n') + 1)).lines();
  }

  /** Drops a byte order mark, which joined files also have at the start of later lines. */
  static String withoutMark(String text) {
    return text.startsWith("\ufeff") ? withoutMark(text.substring(1)) : text;
  }

  /** Whether this is a line of the fence that text copied from Markdown comes in. */
  static boolean isCodeFence(String line) {
    return line.startsWith("```") && line.strip().matches("```\\w*");
  }

  String name() {
    return input.name();
  }

  /** The first two million characters or so. */
  String head() {
    return head;
  }

  boolean isHeadWhole() {
    return isHeadWhole;
  }

  void startRow() {
    rowStart = position;
  }

  /** Reads a line as one row. This reads ahead, so it cannot be mixed with {@link #read}. */
  @Nullable String readLine() throws IOException {
    startRow();
    line++;
    return lines.readLine();
  }

  /** Refuses a row if {@code text}, a part of it, came from bytes that could not be decoded. */
  void checkDecoded(String text, Place place) throws BadRowException {
    for (int i = text.indexOf(UNDECODABLE); i >= 0; i = text.indexOf(UNDECODABLE, i + 1)) {
      if (i == 0 || !Character.isHighSurrogate(text.charAt(i - 1))) {
        throw new BadRowException(
            place,
            "the text is not valid %s; name the file's encoding, as in --encoding windows-1252"
                .formatted(charset),
            text.replace(UNDECODABLE, '\ufffd'));
      }
    }
  }

  @Override
  public int read(char[] into, int offset, int length) throws IOException {
    if (position - rowStart > MAX_ROW_CHARS) {
      throw new IOException("a row is over 32 million characters long; is a quote left open?");
    }
    int count;
    if (position < head.length()) {
      count = Math.min(length, head.length() - (int) position);
      head.getChars((int) position, (int) position + count, into, offset);
    } else if (failureAfterHead != null) {
      throw failureAfterHead;
    } else {
      count = isHeadWhole ? -1 : rest.read(into, offset, length);
    }
    position += Math.max(count, 0);
    return count;
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
