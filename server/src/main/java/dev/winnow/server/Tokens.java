package dev.winnow.server;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.MACVerifier;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.server.Grant.Holder;
import java.text.ParseException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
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

  private static final int MAX_COLLECTIONS = 256;

  /** Winnow's own, then the standard ones that JWT libraries add. */
  private static final List<String> FIELDS =
      List.of("collections", "access", "filter", "exp", "nbf", "iat", "iss", "sub", "jti");

  private static final List<String> REQUEST_FIELDS =
      List.of("collections", "access", "filter", "expires_in");

  private static final int DEFAULT_LIFETIME_SECONDS = 3_600;

  private static final int MAX_LIFETIME_SECONDS = 3_650 * 86_400;

  private static final Pattern COLLECTION = Pattern.compile("\\*|[a-z0-9][a-z0-9_-]{0,63}\\*?");

  /** A time past the year 5000 was given in milliseconds, and the token would never expire. */
  private static final double MAX_EPOCH_SECONDS = 1e11;

  /** The values of {@code access}. */
  private enum Level {
    READ,
    WRITE,
    METRICS
  }

  private record Claims(Grant grant, Instant notBefore, Instant expires) {}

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
    return JsonInput.readBody(json, json.length, _ -> {}, Tokens::claims);
  }

  private static Problem refusal(String detail) {
    return new Problem(Problem.Kind.UNAUTHORIZED, detail);
  }

  /**
   * Claims are read as a request's body is, not by the JWT library, which would round a filter's
   * long numbers and overlook a misspelled {@code filter}.
   */
  private static Claims claims(JsonInput in) {
    List<String> collections = List.of();
    Level level = Level.READ;
    RecordFilter filter = null;
    Instant notBefore = Instant.MIN;
    Instant expires = null;
    for (String field; (field = in.nextField(FIELDS, Tokens::refuseNullFilter)) != null; ) {
      switch (field) {
        case "collections" -> collections = collections(in);
        case "access" -> level = in.choice(Level.values());
        case "filter" -> filter = RecordFilter.parseScope(in.object());
        case "exp" -> expires = time(in);
        case "nbf" -> notBefore = time(in);
        default -> in.parser().skipChildren();
      }
    }
    if (expires == null) {
      throw Problem.invalid("exp is missing; give the time at which the token ends");
    }
    return new Claims(grant(level, collections, filter), notBefore, expires);
  }

  /**
   * Reads a request for a token, and returns the claims to sign, which {@link #issue} then checks.
   */
  static ObjectNode requested(JsonInput in) {
    ObjectNode claims = JsonNodeFactory.instance.objectNode().put("access", "read");
    int seconds = DEFAULT_LIFETIME_SECONDS;
    for (String field; (field = in.nextField(REQUEST_FIELDS, Tokens::refuseNullFilter)) != null; ) {
      switch (field) {
        case "collections" -> collections(in).forEach(claims.putArray(field)::add);
        case "access" -> claims.put(field, JsonInput.spelling(in.choice(Level.values())));
        case "filter" -> claims.set(field, in.object());
        default -> seconds = in.integer(1, MAX_LIFETIME_SECONDS);
      }
    }
    // A time in a JWT is whole seconds, so the end is rounded up.
    return claims.put("exp", Instant.now().plusNanos(999_999_999).getEpochSecond() + seconds);
  }

  /**
   * A null counts as left out, except for a filter, where it may be a tenant that was not found.
   */
  private static void refuseNullFilter(String nullField) {
    if (nullField.equals("filter")) {
      throw Problem.invalid("filter is null; give one, or leave it out to open every record");
    }
  }

  private static List<String> collections(JsonInput in) {
    return in.list(
        MAX_COLLECTIONS,
        () -> {
          String pattern = in.string();
          if (!COLLECTION.matcher(pattern).matches()) {
            throw in.mismatch("a collection's name, or the start of one followed by *");
          }
          return pattern;
        });
  }

  private static Instant time(JsonInput in) {
    double seconds = in.number();
    if (seconds < 0 || seconds > MAX_EPOCH_SECONDS) {
      throw in.mismatch("a time in seconds since 1970");
    }
    return Instant.ofEpochSecond((long) seconds);
  }

  private static Grant grant(Level level, List<String> collections, @Nullable RecordFilter filter) {
    if (filter != null && level != Level.READ) {
      throw Problem.invalid("filter goes with the access read only, since it limits reads alone");
    }
    if (collections.isEmpty() && level != Level.METRICS) {
      throw Problem.invalid("collections is missing or empty; name some, or give [\"*\"] for all");
    }
    Holder holder =
        switch (level) {
          case READ -> filter == null ? Holder.READ_TOKEN : Holder.FILTERED_TOKEN;
          case WRITE -> Holder.WRITE_TOKEN;
          case METRICS -> Holder.METRICS_TOKEN;
        };
    return new Grant(holder, collections, Objects.requireNonNullElse(filter, RecordFilter.ALL));
  }
}
