package dev.winnow.client;

import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A server's part in a continuous backup. */
public final class BackupStatus extends Reply {
  BackupStatus(JsonNode body) {
    super(body);
  }

  /** {@code none}, {@code primary}, {@code follower} or {@code deposed}. */
  public String role() {
    return body.path("role").asString("");
  }

  /** The backup has, or the follower shows, every change older than this. */
  public double lagSeconds() {
    return body.path("lag_seconds").asDouble(Double.NaN);
  }

  /** What is failing now. */
  public Optional<String> lastError() {
    return body.path("last_error").stringValueOpt();
  }
}
