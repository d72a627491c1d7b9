package dev.winnow.indexing.files;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.request.SearchDefaults;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.math.BigDecimal;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** All that is stored about a collection apart from its records. */
public record Manifest(CollectionSpec settings, @Nullable SearchDefaults defaults) {
  public static Manifest of(CollectionSpec settings) {
    return new Manifest(settings, null);
  }

  public Manifest withDefaults(SearchDefaults defaults) {
    return new Manifest(settings, defaults);
  }

  public ObjectNode toJson() {
    ObjectNode json = StoredJson.MAPPER.valueToTree(settings.byName());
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
    try {
      JsonNode tuned = json.get("search_defaults");
      return new Manifest(
          new CollectionSpec(
              json.required("dimensions").intValue(),
              choice(json, "metric", Metric.class, source),
              json.required("bits").intValue(),
              choice(json, "analyzer", TextAnalyzer.class, source)),
          tuned == null
              ? null
              : new SearchDefaults(
                  tuned.required("k").intValue(),
                  tuned.required("oversample").doubleValue(),
                  tuned.required("ef").intValue()));
    } catch (JacksonException | IllegalArgumentException e) {
      throw new CorruptIndexException("the settings are invalid: " + e.getMessage(), source, e);
    }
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
