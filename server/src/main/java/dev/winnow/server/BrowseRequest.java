package dev.winnow.server;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.SearchLimits;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A get, count, list, facet or export. Each takes some of these fields, with the same defaults. */
final class BrowseRequest {
  static final List<String> GET_FIELDS = List.of("ids", "include", "vector_format");
  static final List<String> COUNT_FIELDS = List.of("filter");
  static final List<String> LIST_FIELDS =
      List.of("filter", "limit", "after", "include", "vector_format");
  static final List<String> FACET_FIELDS = List.of("key", "filter", "limit");
  static final List<String> EXPORT_FIELDS = List.of("filter", "vector_format");

  RecordFilter filter = RecordFilter.ALL;
  Set<RecordPart> include = RecordPart.ALL;
  VectorEncoding encoding = VectorEncoding.ARRAY;
  @Nullable List<String> ids;
  @Nullable Integer limit;
  @Nullable String after;
  @Nullable String key;

  static BrowseRequest read(JsonInput in, List<String> fields) {
    var request = new BrowseRequest();
    for (String field; (field = in.nextField(fields)) != null; ) {
      switch (field) {
        case "filter" -> request.filter = in.filter();
        case "include" -> request.include = Requests.include(in);
        case "vector_format" -> request.encoding = in.choice(VectorEncoding.values());
        case "ids" -> request.ids = in.list(SearchLimits.MAX_IDS, in::id);
        case "limit" -> request.limit = in.integer(1, SearchLimits.MAX_K);
        case "after" -> request.after = in.id();
        case "key" -> request.key = in.string();
        default -> throw in.unknownField(fields);
      }
    }
    return request;
  }
}
