package dev.winnow.indexing.search;

import java.math.BigDecimal;
import java.time.Instant;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A {@link Calibration} as the manifest holds it. */
public final class CalibrationJson {
  private CalibrationJson() {}

  public static void write(Calibration calibration, ObjectNode json) {
    json.put("queries", calibration.queries())
        .put("complete", calibration.complete())
        .put("at", calibration.at().toString())
        .put("newest_segment", calibration.mark().newestSegment())
        .put("records", calibration.mark().records());
    write(calibration.few(), json.putObject("few"));
    write(calibration.many(), json.putObject("many"));
    MeasuredRecall tuned = calibration.tunedRecall();
    if (tuned != null) {
      json.putObject("tuned").put("k", tuned.k()).put("recall", decimal(tuned.recall()));
    }
  }

  private static void write(RecallCurve curve, ObjectNode json) {
    json.put("k", curve.k());
    ArrayNode means = json.putArray("means");
    curve.means().forEach(mean -> means.add(decimal(mean)));
    ArrayNode bounds = json.putArray("bounds");
    curve.bounds().forEach(bound -> bounds.add(decimal(bound)));
  }

  /** The manifest's checksum needs a number that is spelled as it is read back. */
  private static BigDecimal decimal(double value) {
    return BigDecimal.valueOf(value);
  }

  public static Calibration read(JsonNode json) {
    int queries = json.required("queries").intValue();
    Instant at = Instant.parse(json.required("at").stringValue());
    JsonNode tuned = json.get("tuned");
    return new Calibration(
        curve(json.required("few")),
        curve(json.required("many")),
        tuned == null
            ? null
            : new MeasuredRecall(
                tuned.required("k").intValue(),
                tuned.required("recall").doubleValue(),
                queries,
                at),
        queries,
        json.required("complete").booleanValue(),
        at,
        new DataMark(
            json.required("newest_segment").longValue(), json.required("records").longValue()));
  }

  private static RecallCurve curve(JsonNode json) {
    return new RecallCurve(
        json.required("k").intValue(),
        json.required("means").valueStream().map(JsonNode::doubleValue).toList(),
        json.required("bounds").valueStream().map(JsonNode::doubleValue).toList());
  }
}
