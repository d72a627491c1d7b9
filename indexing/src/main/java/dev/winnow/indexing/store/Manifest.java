package dev.winnow.indexing.store;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.CalibrationJson;
import dev.winnow.indexing.search.SearchDefaults;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import java.io.IOException;
import java.math.BigDecimal;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** All that is stored about a collection apart from its records. */
public record Manifest(
    CollectionSpec settings, @Nullable SearchDefaults defaults, @Nullable Calibration calibration) {
  public static Manifest of(CollectionSpec settings) {
    return new Manifest(settings, null, null);
  }

  public Manifest withDefaults(@Nullable SearchDefaults defaults) {
    return new Manifest(
        settings, defaults, calibration == null ? null : calibration.withoutTunedRecall());
  }

  /** A tuned setting would override the recall, so it is dropped. */
  public Manifest withRecall(double recall) {
    return new Manifest(settings.withRecall(recall), null, calibration).withDefaults(null);
  }

  public Manifest withCalibration(Calibration calibration) {
    return new Manifest(settings, defaults, calibration);
  }

  public ObjectNode toJson() {
    ObjectNode json = StoredJson.MAPPER.valueToTree(settings.byName());
    json.put("analyzer_version", settings.analyzerVersion());
    if (defaults != null) {
      ObjectNode tuned = json.putObject("search_defaults");
      tuned
          .put("k", defaults.k())
          // As a decimal, because the checksum needs a number that is spelled as it is read back.
          .put("oversample", BigDecimal.valueOf(defaults.oversample()))
          .put("ef", defaults.ef());
      if (defaults.effort() != null) {
        tuned.put("margin", BigDecimal.valueOf(defaults.effort().margin()));
        tuned.put("gap", BigDecimal.valueOf(defaults.effort().gap()));
      }
      if (defaults.target() != null) {
        tuned.put("target", BigDecimal.valueOf(defaults.target()));
      }
    }
    if (calibration != null) {
      CalibrationJson.write(calibration, json.putObject("calibration"));
    }
    return json;
  }

  static Manifest fromJson(JsonNode json, String source) throws IOException {
    try {
      JsonNode tuned = json.get("search_defaults");
      return new Manifest(
          new CollectionSpec(
              json.required("dimensions").intValue(),
              choice(json, "metric", Metric.class, source),
              json.required("bits").intValue(),
              choice(json, "analyzer", TextAnalyzer.class, source),
              analyzerVersion(json, source),
              // Version 1 has neither of these two.
              json.has("originals")
                  ? choice(json, "originals", Precision.class, source)
                  : Precision.FLOAT32,
              json.has("recall") ? json.required("recall").doubleValue() : Effort.DEFAULT_RECALL),
          tuned == null ? null : defaults(tuned),
          json.has("calibration") ? CalibrationJson.read(json.required("calibration")) : null);
    } catch (JacksonException | IllegalArgumentException e) {
      throw new CorruptIndexException("the settings are invalid: " + e.getMessage(), source, e);
    }
  }

  /** Formats 1 and 2 store none, and have the first. */
  private static int analyzerVersion(JsonNode json, String source) {
    int version = json.path("analyzer_version").asInt(1);
    if (version > TextAnalyzer.VERSION) {
      throw new StoreException.NewerFormat(
          "the analyzer in %s is newer than this version of Winnow; upgrade Winnow"
              .formatted(source));
    }
    return version;
  }

  private static SearchDefaults defaults(JsonNode tuned) {
    return new SearchDefaults(
        tuned.required("k").intValue(),
        tuned.required("oversample").doubleValue(),
        tuned.required("ef").intValue(),
        tuned.has("margin")
            ? new Effort(
                tuned.required("margin").doubleValue(), tuned.required("gap").doubleValue())
            : null,
        tuned.has("target") ? tuned.required("target").doubleValue() : null);
  }

  /** The file has passed its checksum, so a name that is unknown here is a later version's. */
  private static <E extends Enum<E>> E choice(
      JsonNode json, String setting, Class<E> choices, String source) {
    String name = json.required(setting).stringValue();
    for (E choice : choices.getEnumConstants()) {
      if (choice.name().equalsIgnoreCase(name)) {
        return choice;
      }
    }
    throw new StoreException.NewerFormat(
        "the %s in %s is one that this version of Winnow lacks; upgrade Winnow"
            .formatted(setting, source));
  }
}
