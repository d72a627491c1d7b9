package dev.winnow.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.io.IOContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.UTF8StreamJsonParser;
import tools.jackson.core.sym.ByteQuadsCanonicalizer;

/**
 * Jackson's parser, with shortcuts for vectors, which are nearly all the bytes that clients send. A
 * shortcut reads a plainly spelled value straight from the bytes. On anything else it returns null
 * without moving, and the caller goes on by tokens, so every error is still Jackson's to find.
 */
final class RequestParser extends UTF8StreamJsonParser {
  /**
   * A Jackson factory remembers thousands of the keys that its parsers have read, however long they
   * are, so clients' keys could fill the heap. Switching that off would also switch to a parser
   * that lets broken UTF-8 through. So the factory is replaced after this much input.
   */
  private static final int BYTES_PER_FACTORY = 1 << 20;

  /** Where Jackson's messages turn from the input to Jackson's own settings. */
  private static final Pattern JARGON =
      Pattern.compile(
          "(?s)( \\((for |start marker|not recognized|consider)|: enable `|, from `).*");

  /** Few enough digits that a long holds them. */
  private static final int MAX_DIGITS = 18;

  private static final int MAX_NUMBER_BYTES = 64;

  /** With a power of ten within this range, such digits make a normal float or overflow it. */
  private static final int MAX_EXPONENT = 37;

  private static final double[] POWERS_OF_TEN =
      IntStream.rangeClosed(-MAX_EXPONENT, MAX_EXPONENT)
          .mapToDouble(exponent -> Double.parseDouble("1e" + exponent))
          .toArray();

  /** The lowest 29 bits of a double that lies halfway between two floats. */
  private static final int HALFWAY = 1 << 28;

  /** Runs of digits and base64 are passed eight bytes at a time. */
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private static final long EACH_BYTE = 0x0101010101010101L;

  private static Factory factory =
      new Factory(
          JsonFactory.builder()
              .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
              .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
              // Python writes NaN bare. Parsing it lets the refusal name the record and position.
              .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
              .disable(TokenStreamFactory.Feature.INTERN_PROPERTY_NAMES)
              .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(200).build())
              .build());
  private static long bytesRead;

  private static final class Factory extends JsonFactory {
    private static final long serialVersionUID = 1;

    Factory(JsonFactory settings) {
      super(settings);
    }

    @Override
    protected JsonParser _createParser(
        ObjectReadContext context, IOContext io, byte[] utf8, int offset, int length) {
      var keys = _byteSymbolCanonicalizer.makeChild(_factoryFeatures);
      return new RequestParser(this, io, keys, utf8, offset, offset + length);
    }
  }

  private RequestParser(
      Factory from, IOContext io, ByteQuadsCanonicalizer keys, byte[] utf8, int start, int end) {
    super(
        ObjectReadContext.empty(),
        io,
        from.getStreamReadFeatures(),
        from.getFormatReadFeatures(),
        null,
        keys,
        utf8,
        start,
        end,
        0,
        false);
  }

  static RequestParser open(byte[] utf8, int offset, int length) {
    return (RequestParser)
        factoryFor(length).createParser(ObjectReadContext.empty(), utf8, offset, length);
  }

  private static synchronized Factory factoryFor(int bytes) {
    Factory current = factory;
    bytesRead += bytes;
    if (bytesRead > BYTES_PER_FACTORY) {
      factory = new Factory(current);
      bytesRead = 0;
    }
    return current;
  }

  static String describe(JacksonException broken) {
    return broken instanceof UnexpectedEndOfInputException
        ? "it ends in the middle of a value"
        : JARGON.matcher(String.valueOf(broken.getOriginalMessage())).replaceFirst("");
  }

  /** Reads the string that the parser stands on, if it is base64 without escapes. */
  @Nullable ByteBuffer plainBase64(int maxChars) {
    int limit = Math.min(_inputEnd, _inputPtr + maxChars + 1);
    int quote = endOfString(_inputBuffer, _inputPtr, limit);
    if (!_tokenIncomplete || quote >= limit) {
      return null;
    }
    try {
      ByteBuffer bytes =
          Base64.getDecoder().decode(ByteBuffer.wrap(_inputBuffer, _inputPtr, quote - _inputPtr));
      _inputPtr = quote + 1;
      _tokenIncomplete = false;
      return bytes;
    } catch (IllegalArgumentException _) {
      return null;
    }
  }

  /** Reads the array that the parser stands on, if it is finite numbers on one line. */
  float @Nullable [] plainFloats(int maxCount) {
    int start = _inputPtr;
    float[] values = new float[1_024];
    for (int count = 0; count < maxCount; _inputPtr++) {
      if (count == values.length) {
        values = Arrays.copyOf(values, maxCount);
      }
      float value = plainFloat();
      if (!Float.isFinite(value)) {
        break;
      }
      values[count++] = value;
      byte next = byteAt(_inputPtr);
      if (next == ']') {
        nextToken();
        return count == values.length ? values : Arrays.copyOf(values, count);
      } else if (next != ',') {
        break;
      }
    }
    _inputPtr = start;
    return null;
  }

  /**
   * Reads a number, perhaps after a space, to the nearest float. NaN if JSON has no such number.
   */
  private float plainFloat() {
    int start = _inputPtr + (byteAt(_inputPtr) == ' ' ? 1 : 0);
    // Signs are random, so a branch on them would be mispredicted half the time.
    int minus = (((byteAt(start) & 0xFF) ^ '-') - 1) >>> 31;
    int first = start + minus;
    int at = first;
    long digits = 0;
    for (int digit; (digit = digitAt(at)) >= 0; at++) {
      digits = 10 * digits + digit;
    }
    boolean valid = at == first + 1 || (at > first && byteAt(first) != '0');
    int significant = at - first;
    int exponent = 0;
    if (byteAt(at) == '.') {
      int fraction = ++at;
      for (int digit; (digit = digitAt(at)) >= 0; at++) {
        digits = 10 * digits + digit;
      }
      valid &= at > fraction;
      exponent = fraction - at;
      significant -= exponent;
      for (int i = first; significant > MAX_DIGITS && (byteAt(i) == '0' || byteAt(i) == '.'); i++) {
        significant -= byteAt(i) == '0' ? 1 : 0;
      }
    }
    if (byteAt(at) == 'e' || byteAt(at) == 'E') {
      int sign = byteAt(++at) == '-' ? -1 : 1;
      at += sign < 0 || byteAt(at) == '+' ? 1 : 0;
      valid &= digitAt(at) >= 0;
      int power = 0;
      for (int digit; (digit = digitAt(at)) >= 0; at++) {
        power = Math.min(10 * power + digit, 1_000);
      }
      exponent += sign * power;
    }
    _inputPtr = at;
    if (!valid || at - start > MAX_NUMBER_BYTES) {
      return Float.NaN;
    }
    if (significant <= MAX_DIGITS && Math.abs(exponent) <= MAX_EXPONENT) {
      // Three roundings leave this within three units of the true value. So both have the same
      // nearest float, unless they are that close to halfway between two.
      double near = (double) digits * POWERS_OF_TEN[exponent + MAX_EXPONENT];
      if (Math.abs((Double.doubleToRawLongBits(near) & (2 * HALFWAY - 1)) - HALFWAY) > 8) {
        return Float.intBitsToFloat(Float.floatToRawIntBits((float) near) | (minus << 31));
      }
    }
    return Float.parseFloat(new String(_inputBuffer, start, at - start, US_ASCII));
  }

  private byte byteAt(int index) {
    return index < _inputEnd ? _inputBuffer[index] : 0;
  }

  private int digitAt(int index) {
    int digit = byteAt(index) - '0';
    return digit >= 0 && digit <= 9 ? digit : -1;
  }

  /** The first index from which a quote or a bracket may follow within eight bytes. */
  static int skipNumbers(byte[] json, int from, int end) {
    int i = from;
    for (; i + Long.BYTES <= end; i += Long.BYTES) {
      long word = (long) WORDS.get(json, i);
      // Brackets and letters have this bit; digits, signs, points, commas and spaces do not.
      if ((word & (EACH_BYTE << 6)) != 0 || contains(word, '"')) {
        break;
      }
    }
    return i;
  }

  /** The index of the quote that closes a string; at least {@code end} if there is none. */
  static int endOfString(byte[] json, int from, int end) {
    int i = from;
    for (; i + Long.BYTES <= end; i += Long.BYTES) {
      long word = (long) WORDS.get(json, i);
      if (contains(word, '"') || contains(word, '\\')) {
        break;
      }
    }
    while (i < end && json[i] != '"') {
      i += json[i] == '\\' ? 2 : 1;
    }
    return i;
  }

  private static boolean contains(long word, char wanted) {
    long zeroIfEqual = word ^ (wanted * EACH_BYTE);
    return ((zeroIfEqual - EACH_BYTE) & ~zeroIfEqual & (EACH_BYTE << 7)) != 0;
  }
}
