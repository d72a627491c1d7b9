package dev.winnow.server;

import dev.winnow.server.json.JsonInput;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A request for a token: its claims, with a lifetime in place of {@code exp}. */
final class TokenSpec {
  static final List<String> FIELDS = List.of("collections", "access", "filter", "expires_in");

  private static final int MAX_SECONDS = (int) Duration.ofDays(3_650).toSeconds();

  private final ObjectNode claims = JsonNodeFactory.instance.objectNode().put("access", "read");
  private Duration lifetime = Duration.ofHours(1);

  private TokenSpec() {}

  static TokenSpec read(JsonInput in) {
    TokenSpec spec = new TokenSpec();
    for (String field; (field = in.nextField(FIELDS)) != null; ) {
      switch (field) {
        case "collections" -> Claims.collections(in).forEach(spec.claims.putArray(field)::add);
        case "access" ->
            spec.claims.put(field, JsonInput.spelling(in.choice(Claims.Level.values())));
        case "filter" -> spec.claims.set(field, in.object());
        default -> spec.lifetime = Duration.ofSeconds(in.integer(1, MAX_SECONDS));
      }
    }
    return spec;
  }

  /** The claims of a token made now. A time in a JWT is whole seconds, so its end is rounded up. */
  ObjectNode claimsAt(Instant now) {
    long end = now.plus(lifetime).plusNanos(999_999_999).getEpochSecond();
    return claims.objectNode().setAll(claims).put("exp", end);
  }
}
