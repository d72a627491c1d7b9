package dev.winnow.server;

import dev.winnow.indexing.browse.FacetSpec;
import dev.winnow.indexing.browse.ListSpec;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.server.json.JsonInput;
import java.util.List;
import java.util.Set;

/** The shapes of the requests to list and to facet, as {@link JsonInput.Shape}s. */
final class BrowseRequests {
  static final List<String> LIST_FIELDS =
      List.of("filter", "limit", "after", "include", "vector_format");
  static final List<String> FACET_FIELDS = List.of("key", "filter", "limit");

  static final List<String> EXPORT_FIELDS = List.of("filter", "vector_format");

  record Export(RecordFilter filter, VectorEncoding encoding) {}

  record Page(ListSpec request, VectorEncoding encoding) {}

  private BrowseRequests() {}

  static Page list(JsonInput in) {
    RecordFilter filter = RecordFilter.ALL;
    int limit = ListSpec.DEFAULT_LIMIT;
    String after = null;
    Set<RecordPart> include = RecordPart.ALL;
    VectorEncoding encoding = VectorEncoding.ARRAY;
    for (String field; (field = in.nextField(LIST_FIELDS)) != null; ) {
      switch (field) {
        case "filter" -> filter = in.filter();
        case "limit" -> limit = in.integer(1, SearchLimits.MAX_K);
        case "after" -> after = in.id();
        case "include" -> include = Requests.include(in);
        case "vector_format" -> encoding = in.choice(VectorEncoding.values());
        default -> throw in.unknownField(LIST_FIELDS);
      }
    }
    return new Page(new ListSpec(filter, limit, after, include), encoding);
  }

  static FacetSpec facet(JsonInput in) {
    String key = null;
    RecordFilter filter = RecordFilter.ALL;
    int limit = FacetSpec.DEFAULT_LIMIT;
    for (String field; (field = in.nextField(FACET_FIELDS)) != null; ) {
      switch (field) {
        case "key" -> key = in.string();
        case "filter" -> filter = in.filter();
        case "limit" -> limit = in.integer(1, SearchLimits.MAX_K);
        default -> throw in.unknownField(FACET_FIELDS);
      }
    }
    return new FacetSpec(Requests.required("key", key), filter, limit);
  }

  static Export export(JsonInput in) {
    RecordFilter filter = RecordFilter.ALL;
    VectorEncoding encoding = VectorEncoding.ARRAY;
    for (String field; (field = in.nextField(EXPORT_FIELDS)) != null; ) {
      if (field.equals("filter")) {
        filter = in.filter();
      } else {
        encoding = in.choice(VectorEncoding.values());
      }
    }
    return new Export(filter, encoding);
  }
}
