package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.GetOutcome;
import dev.winnow.indexing.search.ListOutcome;
import dev.winnow.indexing.search.ValueCount;
import java.io.IOException;
import java.util.List;

/** The routes that read records without ranking them. */
final class BrowseHandlers {
  private BrowseHandlers() {}

  static JsonObject get(Exchange exchange, RequestBody request) {
    request.require("ids");
    GetOutcome result = exchange.read(searcher -> searcher.get(request.ids, request.include));
    return json -> {
      Replies.records(json, result.records(), request.encoding);
      json.writePOJOProperty("missing", result.missing());
    };
  }

  static JsonObject count(Exchange exchange, RequestBody request) {
    long count = exchange.read(searcher -> searcher.count(request.filter));
    return json -> json.writeNumberProperty("count", count);
  }

  static JsonObject list(Exchange exchange, RequestBody request) {
    ListOutcome result =
        exchange.read(
            searcher ->
                searcher.list(request.filter, request.limit, request.after, request.include));
    return json -> {
      Replies.records(json, result.records(), request.encoding);
      if (result.next() != null) {
        json.writeStringProperty("next", result.next());
      }
    };
  }

  static JsonObject facet(Exchange exchange, RequestBody request) {
    request.require("key");
    List<ValueCount> values =
        exchange.read(searcher -> searcher.facet(request.key, request.filter, request.limit));
    return json -> json.writePOJOProperty("values", values);
  }

  /** A GET has its fields in the URL. A POST has them in its body, where a filter may be longer. */
  static void export(Exchange exchange, RequestBody request) throws IOException {
    String filter = exchange.parameters().text("filter");
    if (filter != null) {
      request.filter = filterParameter(filter);
    }
    String format = exchange.parameters().text("vector_format");
    if (format != null) {
      request.encoding = encodingParameter(format);
    }
    exchange.download(
        "application/x-ndjson",
        collection ->
            out -> collection.export(exchange.caller(), request.filter, request.encoding, out));
  }

  private static RecordFilter filterParameter(String json) {
    // An empty value is more likely an unset variable than a request to export every tenant.
    if (json.isBlank()) {
      throw Problem.invalid("the query parameter filter is empty; leave it out to export all");
    }
    byte[] utf8 = json.getBytes(UTF_8);
    try {
      return JsonInput.readBody(utf8, utf8.length, _ -> {}, JsonInput::filter);
    } catch (Problem e) {
      throw Problem.invalid(e.detail.replaceFirst("^the body", "the query parameter filter"));
    }
  }

  private static VectorEncoding encodingParameter(String name) {
    return switch (name) {
      case "array" -> VectorEncoding.ARRAY;
      case "base64" -> VectorEncoding.BASE64;
      default ->
          throw Problem.invalid("vector_format must be array or base64, not " + Excerpt.of(name));
    };
  }
}
