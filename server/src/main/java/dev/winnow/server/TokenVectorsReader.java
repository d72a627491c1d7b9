package dev.winnow.server;

import static dev.winnow.indexing.model.CollectionSpec.MAX_TOKEN_ROWS;
import static dev.winnow.indexing.model.CollectionSpec.MAX_TOKEN_VALUES;

import dev.winnow.rerank.token.TokenVectors;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonToken;

/**
 * Reads token vectors in either spelling: a list of vectors, or base64 of all their little-endian
 * float32 rows. The second does not say how long a row is; the collection does.
 */
final class TokenVectorsReader {
  private static final String SPELLINGS =
      "a list of vectors or base64 of little-endian float32 rows";
  private static final int MAX_BASE64_CHARS = Math.ceilDiv(MAX_TOKEN_VALUES * Float.BYTES, 3) * 4;

  private TokenVectorsReader() {}

  /** An empty list or string is no rows. */
  static TokenVectors read(JsonInput in) {
    TokenVectors tokens =
        switch (in.parser().currentToken()) {
          case START_ARRAY -> fromList(in);
          case VALUE_STRING -> fromBase64(in);
          default -> throw in.mismatch(SPELLINGS);
        };
    in.chargeVector(tokens.values());
    return tokens;
  }

  private static TokenVectors fromList(JsonInput in) {
    String field = in.field();
    List<float[]> rows = new ArrayList<>();
    while (in.parser().nextToken() != JsonToken.END_ARRAY) {
      float[] row;
      try {
        row = VectorReader.readUncharged(in);
      } catch (Problem e) {
        throw Problem.invalid(field + "[" + rows.size() + "]" + e.detail.substring(field.length()));
      }
      if (!rows.isEmpty() && row.length != rows.getFirst().length) {
        throw Problem.invalid(
            "%s[%d] has %d dimensions, but the first row has %d"
                .formatted(field, rows.size(), row.length, rows.getFirst().length));
      }
      rows.add(row);
      if (rows.size() > MAX_TOKEN_ROWS || rows.size() * row.length > MAX_TOKEN_VALUES) {
        throw tooLarge(in);
      }
    }
    return TokenVectors.of(rows.toArray(float[][]::new));
  }

  private static TokenVectors fromBase64(JsonInput in) {
    if (in.parser().getStringLength() > MAX_BASE64_CHARS) {
      throw tooLarge(in);
    }
    return new TokenVectors(VectorReader.decode(in, SPELLINGS), 0);
  }

  private static Problem tooLarge(JsonInput in) {
    return Problem.invalid(
        "%s has more than the limit of %d rows or %d values; split or pool them"
            .formatted(in.field(), MAX_TOKEN_ROWS, MAX_TOKEN_VALUES));
  }
}
