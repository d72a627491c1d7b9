package dev.winnow.server;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.MACVerifier;
import dev.winnow.indexing.model.InvalidInputException;
import java.text.ParseException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Makes and verifies tokens: HS256 JWTs signed with the API key. None is stored. Thread-safe. */
final class Tokens {
  /**
   * A token must fit, with a URL and other headers, in the 8 KiB that a request's head may take.
   */
  private static final int MAX_CHARS = 6 << 10;

  /** Whoever holds a token can try keys against it offline, so a short key would not last. */
  private static final int MIN_KEY_BYTES = 32;

  private static final String NO_KEY =
      "tokens need a WINNOW_API_KEY of at least 32 bytes on the server;"
          + " `openssl rand -hex 32` makes one";

  private static final JWSHeader HEADER =
      new JWSHeader.Builder(JWSAlgorithm.HS256).type(JOSEObjectType.JWT).build();

  private final Supplier<List<String>> apiKeys;

  /** A new token, and when it ends. */
  record Issued(String token, Instant expires) {}

  /** The first of the keys signs, and each of them verifies. */
  Tokens(Supplier<List<String>> apiKeys) {
    this.apiKeys = apiKeys;
  }

  /** Makes a token, or throws a 400 if this server would not accept it. */
  Issued issue(ObjectNode requested) {
    String key = apiKeys.get().stream().findFirst().orElse("");
    if (key.length() < MIN_KEY_BYTES) {
      throw Problem.invalid(NO_KEY);
    }
    byte[] claims = JsonMapper.shared().writeValueAsBytes(requested);
    if (claims.length > MAX_CHARS) {
      throw tooLong();
    }
    Instant expires = read(claims).expires();
    JWSObject jws = new JWSObject(HEADER, new Payload(claims));
    try {
      jws.sign(new MACSigner(key));
    } catch (JOSEException e) {
      throw new IllegalStateException("HS256 is unavailable", e);
    }
    String token = jws.serialize();
    if (token.length() > MAX_CHARS) {
      throw tooLong();
    }
    return new Issued(token, expires);
  }

  private static Problem tooLong() {
    return Problem.invalid(
        "the token would be over the limit of %d characters; shorten its filter or its collections"
            .formatted(MAX_CHARS));
  }

  /** What a token grants; empty if the text is no signed JWT at all. Throws a 401 for a bad one. */
  Optional<Grant> verify(String text) {
    return parse(text).map(this::verify);
  }

  private Grant verify(JWSObject jws) {
    List<String> keys =
        apiKeys.get().stream().filter(key -> key.length() >= MIN_KEY_BYTES).toList();
    if (keys.isEmpty()) {
      throw refusal(NO_KEY);
    }
    if (!JWSAlgorithm.HS256.equals(jws.getHeader().getAlgorithm())) {
      throw refusal("the token's algorithm must be HS256");
    }
    if (keys.stream().noneMatch(key -> isSignedWith(key, jws))) {
      throw refusal("the token was not signed with this server's WINNOW_API_KEY; get a new one");
    }
    Claims claims;
    try {
      claims = read(jws.getPayload().toBytes());
    } catch (Problem | InvalidInputException e) {
      throw refusal("the token's claims are wrong: " + e.getMessage());
    }
    Instant now = Instant.now();
    if (!now.isBefore(claims.expires())) {
      throw refusal("the token expired at " + claims.expires() + "; get a new one");
    }
    if (now.isBefore(claims.notBefore())) {
      throw refusal("the token is not valid before " + claims.notBefore());
    }
    return claims.grant().through(jws.getSignature().toString());
  }

  private static boolean isSignedWith(String key, JWSObject jws) {
    try {
      return jws.verify(new MACVerifier(key));
    } catch (JOSEException _) {
      return false;
    }
  }

  /** Whether the text looks like a token for Winnow, and not one that a proxy passed along. */
  static boolean isMeantForWinnow(String text) {
    Map<String, Object> claims =
        parse(text).map(jws -> jws.getPayload().toJSONObject()).orElse(Map.of());
    return claims.containsKey("collections");
  }

  private static Optional<JWSObject> parse(String text) {
    try {
      return Optional.of(JWSObject.parse(text));
    } catch (ParseException | RuntimeException e) {
      // The library fails unchecked on some headers, such as the JSON value null.
      return Optional.empty();
    }
  }

  /** The limit on a request's head bounds the heap that this takes, so it is not charged. */
  private static Claims read(byte[] json) {
    return JsonInput.readBody(json, json.length, _ -> {}, Claims::read);
  }

  private static Problem refusal(String detail) {
    return new Problem(Problem.Kind.UNAUTHORIZED, detail);
  }
}
