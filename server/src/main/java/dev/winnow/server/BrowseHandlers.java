package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.browse.FacetSpec;
import dev.winnow.indexing.browse.Facets;
import dev.winnow.indexing.browse.ListOutcome;
import dev.winnow.indexing.browse.Listing;
import dev.winnow.indexing.browse.ValueCount;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.JsonInput;
import dev.winnow.server.json.Problem;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The routes that show which records there are. */
final class BrowseHandlers {
  private final Capacity capacity;

  BrowseHandlers(Capacity capacity) {
    this.capacity = capacity;
  }

  void list(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    BrowseRequests.Page page;
    ListOutcome result;
    try (var _ = capacity.searches().enter()) {
      page = body.parse(BrowseRequests::list);
      result = exchange.read(searcher -> Listing.page(searcher, page.request()));
    }
    exchange.reply(
        200,
        json -> {
          Replies.records(json, result.records(), page.encoding());
          if (result.next() != null) {
            json.writeStringProperty("next", result.next());
          }
        });
  }

  void facet(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    List<ValueCount> values;
    try (var _ = capacity.searches().enter()) {
      FacetSpec request = body.parse(BrowseRequests::facet);
      values = exchange.read(searcher -> Facets.count(searcher, request));
    }
    exchange.reply(
        200,
        json -> {
          json.writeArrayPropertyStart("values");
          for (ValueCount counted : values) {
            json.writeStartObject();
            json.writeName("value").writeRawValue(counted.value().toString());
            json.writeNumberProperty("count", counted.count());
            json.writeEndObject();
          }
          json.writeEndArray();
        });
  }

  void export(Exchange exchange) throws IOException {
    exchange.receiveNothing();
    RecordFilter filter = filterParameter(exchange.parameters().text("filter"));
    export(exchange, filter, encodingParameter(exchange.parameters().text("vector_format")));
  }

  /** The same export, for a filter that is too long for a URL. */
  void exportByBody(Exchange exchange) throws IOException {
    BrowseRequests.Export export = exchange.receiveJson().parse(BrowseRequests::export);
    export(exchange, export.filter(), export.encoding());
  }

  private void export(Exchange exchange, RecordFilter filter, VectorEncoding encoding)
      throws IOException {
    try (var _ = capacity.longJobs().enter()) {
      VectorCollection collection = exchange.collection();
      exchange.stream(
          "application/x-ndjson",
          out -> collection.export(exchange.caller(), filter, encoding, out));
    }
  }

  private static RecordFilter filterParameter(@Nullable String json) {
    if (json == null) {
      return RecordFilter.ALL;
    }
    // An empty value is more likely an unset variable than a wish to export every tenant.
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

  private static VectorEncoding encodingParameter(@Nullable String name) {
    return switch (name == null ? "array" : name) {
      case "array" -> VectorEncoding.ARRAY;
      case "base64" -> VectorEncoding.BASE64;
      case String other ->
          throw Problem.invalid(
              "vector_format must be array or base64, not " + Excerpts.quoted(other));
    };
  }
}
