package dev.winnow.indexing.store;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.DataMark;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.recall.RecallCurve;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** All that is stored about a collection apart from its records. */
public record Manifest(CollectionSpec settings, @Nullable Calibration calibration) {
  public static Manifest of(CollectionSpec settings) {
    return new Manifest(settings, null);
  }

  public Manifest withRecall(double recall) {
    return new Manifest(settings.withRecall(recall), calibration);
  }

  public Manifest withCalibration(Calibration calibration) {
    return new Manifest(settings, calibration);
  }

  public ObjectNode toJson() {
    ObjectNode json = StoredJson.MAPPER.valueToTree(settings.byName());
    json.put("analyzer_version", settings.analyzerVersion());
    if (calibration != null) {
      write(calibration, json.putObject("calibration"));
    }
    return json;
  }

  /** Reads the bytes of a {@code collection.json}. */
  public static Manifest decode(byte[] file, String source) throws IOException {
    return fromJson(VersionedFile.decode(file, source), source);
  }

  static Manifest fromJson(JsonNode json, String source) throws IOException {
    try {

      return new Manifest(
          new CollectionSpec(
              json.required("dimensions").intValue(),
              choice(json, "metric", Metric.class, source),
              json.required("bits").intValue(),
              choice(json, "analyzer", TextAnalyzer.class, source),
              analyzerVersion(json, source),
              // Format 1 does not store this.
              json.has("originals")
                  ? choice(json, "originals", Precision.class, source)
                  : Precision.FLOAT32,
              recall(json),
              json.path("token_dimensions").asInt(0)),
          calibration(json.path("calibration")));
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

  /** In format 2 a tuned setting's target overrode the recall. Format 1 stores neither. */
  private static double recall(JsonNode json) {
    double recall = json.path("recall").asDouble(Effort.DEFAULT_RECALL);
    JsonNode tuned = json.at("/search_defaults/target");
    return tuned.isNumber()
        ? Math.clamp(tuned.doubleValue(), Effort.MIN_RECALL, Effort.MAX_RECALL)
        : recall;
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

  private static void write(Calibration calibration, ObjectNode json) {
    json.put("source", calibration.source().wireName())
        .put("queries", calibration.queries())
        .put("at", calibration.at().toString())
        .put("records", calibration.mark().records());
    calibration.mark().segments().stream().sorted().forEach(json.putArray("segments")::add);
    ArrayNode curves = json.putArray("recall_curves");
    for (RecallCurve curve : calibration.curves()) {
      ArrayNode points = curves.addObject().put("k", curve.k()).putArray("points");
      for (RecallCurve.Point point : curve.points()) {
        ObjectNode own =
            points
                .addObject()
                .put("target", BigDecimal.valueOf(point.target()))
                .put("recall", BigDecimal.valueOf(point.recall()))
                .put("lower_bound", BigDecimal.valueOf(point.lowerBound()));
        write(point.effort(), own.putObject("effort"));
        write(point.loose(), own.putObject("loose"));
      }
    }
  }

  /** As decimals, because the checksum needs numbers that are spelled as they are read back. */
  private static void write(Effort effort, ObjectNode json) {
    json.put("margin", BigDecimal.valueOf(effort.margin()))
        .put("gap", BigDecimal.valueOf(effort.gap()))
        .put("visits", BigDecimal.valueOf(effort.visits()))
        .put("reads", BigDecimal.valueOf(effort.reads()))
        .put("patience", BigDecimal.valueOf(effort.patience()))
        .put("doubt", BigDecimal.valueOf(effort.doubt()));
  }

  /** Null if there is none, or if it is format 2's, which measured another kind of search. */
  private static @Nullable Calibration calibration(JsonNode json) {
    if (!json.has("recall_curves")) {
      return null;
    }
    return new Calibration(
        json.required("recall_curves").valueStream().map(Manifest::curve).toList(),
        Calibration.Source.valueOf(json.required("source").stringValue().toUpperCase(Locale.ROOT)),
        json.required("queries").intValue(),
        Instant.parse(json.required("at").stringValue()),
        new DataMark(
            json.required("segments")
                .valueStream()
                .map(JsonNode::stringValue)
                .collect(Collectors.toSet()),
            json.required("records").longValue()));
  }

  private static RecallCurve curve(JsonNode json) {
    return new RecallCurve(
        json.required("k").intValue(),
        json.required("points").valueStream().map(Manifest::point).toList());
  }

  private static RecallCurve.Point point(JsonNode json) {
    return new RecallCurve.Point(
        json.required("target").doubleValue(),
        effort(json.required("effort")),
        effort(json.required("loose")),
        json.required("recall").doubleValue(),
        json.required("lower_bound").doubleValue());
  }

  private static Effort effort(JsonNode json) {
    Effort effort =
        new Effort(
            json.required("margin").doubleValue(),
            json.required("gap").doubleValue(),
            json.required("visits").doubleValue(),
            json.required("reads").doubleValue(),
            json.path("patience").asDouble(0));
    return effort.withDoubt(json.path("doubt").asDouble(effort.doubt()));
  }
}
