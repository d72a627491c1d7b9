package dev.winnow.loader.input;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_32BE;
import static java.nio.charset.StandardCharsets.UTF_32LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The characters of a text file. Its start can be examined before it is read. */
public final class TextInput extends Reader {
  private static final int HEAD_CHARS = 2 << 20;

  /** Bounds the memory that an unclosed quote or a missing line end can take. */
  private static final int MAX_ROW_CHARS = 32 << 20;

  /** Stands for undecodable bytes. No valid text has a lone surrogate, as it may have U+FFFD. */
  private static final char UNDECODABLE = '\udfff';

  private final Input input;
  private final Charset charset;
  private final Reader rest;
  private final String head;
  private boolean isHeadWhole;
  private @Nullable IOException failureAfterHead;
  private long position;
  private long rowStart;

  private TextInput(Input input, Charset charset) {
    this.input = input;
    this.charset = charset;
    this.rest =
        new InputStreamReader(
            input.stream(),
            charset
                .newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE)
                .replaceWith(String.valueOf(UNDECODABLE)));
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

  public static TextInput open(Input input, ReadOptions options) throws IOException {
    for (Charset charset : List.of(UTF_8, UTF_32LE, UTF_32BE, UTF_16LE, UTF_16BE)) {
      if (input.startsWith("\ufeff".getBytes(charset))) {
        return new TextInput(input, charset);
      }
    }
    if (options.encoding != null) {
      return new TextInput(input, options.encoding);
    }
    byte[] b = input.peek(4);
    if (b.length == 4 && b[0] != 0 && b[1] == 0 && b[2] != 0 && b[3] == 0) {
      return new TextInput(input, UTF_16LE);
    }
    boolean isBigEndian = b.length == 4 && b[0] == 0 && b[1] != 0 && b[2] == 0 && b[3] != 0;
    return new TextInput(input, isBigEndian ? UTF_16BE : UTF_8);
  }

  /** Drops a byte order mark, which joined files also have at the start of later lines. */
  public static String withoutMark(String text) {
    return text.startsWith("\ufeff") ? withoutMark(text.substring(1)) : text;
  }

  /** Whether this is a line of the fence that text copied from Markdown comes in. */
  public static boolean isCodeFence(String line) {
    return line.startsWith("```") && line.strip().matches("```\\w*");
  }

  public String name() {
    return input.name();
  }

  /** The first two million characters or so. */
  public String head() {
    return head;
  }

  public boolean isHeadWhole() {
    return isHeadWhole;
  }

  public double progress() {
    return position < head.length()
        ? input.progress() * position / head.length()
        : input.progress();
  }

  public void startRow() {
    rowStart = position;
  }

  /** Refuses a row if {@code text}, a part of it, came from bytes that could not be decoded. */
  public void checkDecoded(String text, Place place) throws BadRowException {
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
