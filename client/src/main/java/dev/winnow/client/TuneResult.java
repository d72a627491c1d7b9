package dev.winnow.client;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The settings that a server tried, and the cheapest that reached the target. */
public final class TuneResult extends Reply {
  TuneResult(JsonNode body) {
    super(body);
  }

  public int k() {
    return body.path("k").asInt(0);
  }

  public double target() {
    return body.path("target").asDouble(0);
  }

  /** How many queries were measured. */
  public int queries() {
    return body.path("queries").asInt(0);
  }

  /** Whether any setting reached the target. */
  public boolean reached() {
    return body.path("reached").asBoolean(false);
  }

  public List<Setting> settings() {
    return WireJson.list(body.path("settings"), Setting::new);
  }

  /** The cheapest setting that reached the target, if one did. */
  public Optional<Setting> best() {
    return body.hasNonNull("best") ? Optional.of(new Setting(body.get("best"))) : Optional.empty();
  }

  /** Whether {@link #best()} is now the collection's default. */
  public boolean applied() {
    return body.path("applied").asBoolean(false);
  }

  /** What would help, when no setting reached the target. */
  public Optional<String> advice() {
    return Optional.ofNullable(body.path("advice").stringValue(null));
  }

  /** One setting and what it measured. */
  public static final class Setting extends Reply {
    private Setting(JsonNode body) {
      super(body);
    }

    /** Standard errors within which an estimate is rescored; NaN if the server does not say. */
    public double margin() {
      return body.path("margin").asDouble(Double.NaN);
    }

    /** How far past its best the walk looks; NaN if the server does not say. */
    public double gap() {
      return body.path("gap").asDouble(Double.NaN);
    }

    public double oversample() {
      return body.path("oversample").asDouble(0);
    }

    public int ef() {
      return body.path("ef").asInt(0);
    }

    public int candidates() {
      return body.path("candidates").asInt(0);
    }

    public double recall() {
      return body.path("recall").asDouble(0);
    }

    /** Mean pages of full vectors that a query needed. */
    public double pagesPerQuery() {
      return body.path("pages_per_query").asDouble(0);
    }

    public double p50Ms() {
      return body.path("p50_ms").asDouble(0);
    }

    public double p99Ms() {
      return body.path("p99_ms").asDouble(0);
    }
  }
}
