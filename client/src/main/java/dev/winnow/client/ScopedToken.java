package dev.winnow.client;

import java.time.Instant;

/**
 * A token that a server made.
 *
 * @param token what its holder passes to {@link WinnowClient.Builder#apiKey}
 */
public record ScopedToken(String token, Instant expiresAt) {
  /** Leaves the token out, so that it does not reach a log. */
  @Override
  public String toString() {
    return "a token that expires at " + expiresAt;
  }
}
