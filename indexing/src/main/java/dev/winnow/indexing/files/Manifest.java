package dev.winnow.indexing.files;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.request.SearchDefaults;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Locale;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** All that is stored about a collection apart from its records. */
public record Manifest(
    CollectionSpec settings, String analyzer, @Nullable SearchDefaults defaults) {
  public static Manifest of(CollectionSpec settings) {
    return new Manifest(settings, DocumentLayout.ANALYZER, null);
  }

  public Manifest withDefaults(SearchDefaults defaults) {
    return new Manifest(settings, analyzer, defaults);
  }

  public ObjectNode toJson() {
    ObjectNode json =
        StoredJson.MAPPER
            .createObjectNode()
            .put("dimensions", settings.dimensions())
            .put("metric", settings.metric().name().toLowerCase(Locale.ROOT))
            .put("bits", settings.bits())
            .put("analyzer", analyzer);
    if (defaults != null) {
      json.putObject("search_defaults")
          .put("k", defaults.k())
          // As a decimal, because the checksum needs a number that is spelled as it is read back.
          .put("oversample", BigDecimal.valueOf(defaults.oversample()))
          .put("ef", defaults.ef());
    }
    return json;
  }

  static Manifest fromJson(JsonNode json, String source) throws IOException {
    Manifest manifest;
    try {
      JsonNode tuned = json.get("search_defaults");
      manifest =
          new Manifest(
              new CollectionSpec(
                  json.required("dimensions").intValue(),
                  Metric.valueOf(json.required("metric").stringValue().toUpperCase(Locale.ROOT)),
                  json.required("bits").intValue()),
              json.required("analyzer").stringValue(),
              tuned == null
                  ? null
                  : new SearchDefaults(
                      tuned.required("k").intValue(),
                      tuned.required("oversample").doubleValue(),
                      tuned.required("ef").intValue()));
    } catch (JacksonException | IllegalArgumentException e) {
      throw new CorruptIndexException("the settings are invalid: " + e.getMessage(), source, e);
    }
    if (!DocumentLayout.ANALYZER.equals(manifest.analyzer)) {
      throw new StoreException.NewerFormat(
          source + " names an analyzer that this version of Winnow lacks; upgrade Winnow");
    }
    return manifest;
  }
}
