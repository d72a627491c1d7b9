package dev.winnow.server;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.server.Grant.Holder;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a token says. It is read as a request's body is, not by the JWT library, which would round a
 * filter's long numbers and overlook a misspelled {@code filter}.
 */
record Claims(Grant grant, Instant notBefore, Instant expires) {
  static final int MAX_COLLECTIONS = 256;

  /** Winnow's own, then the standard ones that JWT libraries add. */
  private static final List<String> FIELDS =
      List.of("collections", "access", "filter", "exp", "nbf", "iat", "iss", "sub", "jti");

  static final List<String> REQUEST_FIELDS =
      List.of("collections", "access", "filter", "expires_in");

  private static final int DEFAULT_LIFETIME_SECONDS = 3_600;
  private static final int MAX_LIFETIME_SECONDS = 3_650 * 86_400;

  private static final Pattern COLLECTION = Pattern.compile("\\*|[a-z0-9][a-z0-9_-]{0,63}\\*?");

  /** A time past the year 5000 was given in milliseconds, and the token would never expire. */
  private static final double MAX_EPOCH_SECONDS = 1e11;

  /** The values of {@code access}. */
  enum Level {
    READ,
    WRITE,
    METRICS
  }

  static Claims read(JsonInput in) {
    List<String> collections = List.of();
    Level level = Level.READ;
    RecordFilter filter = null;
    Instant notBefore = Instant.MIN;
    Instant expires = null;
    for (String field; (field = in.nextField(FIELDS, Claims::refuseNullFilter)) != null; ) {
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
   * Reads a request for a token, and returns the claims to sign, which {@link #read} then checks.
   */
  static ObjectNode requested(JsonInput in) {
    ObjectNode claims = JsonNodeFactory.instance.objectNode().put("access", "read");
    int seconds = DEFAULT_LIFETIME_SECONDS;
    for (String field; (field = in.nextField(REQUEST_FIELDS, Claims::refuseNullFilter)) != null; ) {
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
