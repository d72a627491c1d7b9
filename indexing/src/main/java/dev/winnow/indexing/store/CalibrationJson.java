package dev.winnow.indexing.store;

import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.DataMark;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.recall.RecallCurve;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A {@link Calibration} as the manifest holds it. */
final class CalibrationJson {
  private CalibrationJson() {}

  static void write(Calibration calibration, ObjectNode json) {
    json.put("source", calibration.source().wireName())
        .put("queries", calibration.queries())
        .put("at", calibration.at().toString())
        .put("newest_segment", calibration.mark().newestSegment())
        .put("records", calibration.mark().records());
    ArrayNode curves = json.putArray("curves");
    for (RecallCurve curve : calibration.curves()) {
      ArrayNode points = curves.addObject().put("k", curve.k()).putArray("points");
      for (RecallCurve.Point point : curve.points()) {
        Effort effort = point.effort();
        // As decimals, because the checksum needs numbers that are spelled as they are read back.
        points
            .addObject()
            .put("target", BigDecimal.valueOf(point.target()))
            .put("margin", BigDecimal.valueOf(effort.margin()))
            .put("gap", BigDecimal.valueOf(effort.gap()))
            .put("visits", BigDecimal.valueOf(effort.visits()))
            .put("reads", BigDecimal.valueOf(effort.reads()))
            .put("recall", BigDecimal.valueOf(point.recall()))
            .put("lower_bound", BigDecimal.valueOf(point.lowerBound()));
      }
    }
  }

  /** Null if there is none, or if it is format 2's, which measured another kind of search. */
  static @Nullable Calibration read(JsonNode json) {
    if (!json.has("curves")) {
      return null;
    }
    return new Calibration(
        json.required("curves").valueStream().map(CalibrationJson::curve).toList(),
        Calibration.Source.valueOf(json.required("source").stringValue().toUpperCase(Locale.ROOT)),
        json.required("queries").intValue(),
        Instant.parse(json.required("at").stringValue()),
        new DataMark(
            json.required("newest_segment").longValue(), json.required("records").longValue()));
  }

  private static RecallCurve curve(JsonNode json) {
    return new RecallCurve(
        json.required("k").intValue(),
        json.required("points").valueStream().map(CalibrationJson::point).toList());
  }

  private static RecallCurve.Point point(JsonNode json) {
    return new RecallCurve.Point(
        json.required("target").doubleValue(),
        new Effort(
            json.required("margin").doubleValue(),
            json.required("gap").doubleValue(),
            json.required("visits").doubleValue(),
            json.required("reads").doubleValue()),
        json.required("recall").doubleValue(),
        json.required("lower_bound").doubleValue());
  }
}
