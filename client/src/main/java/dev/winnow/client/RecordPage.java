package dev.winnow.client;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** One page of a listing. */
public final class RecordPage extends Reply {
  RecordPage(JsonNode body) {
    super(body);
  }

  public List<StoredRecord> records() {
    return WireJson.list(body.path("records"), StoredRecord::new);
  }

  /** What to pass to {@link ListRequest#after}. Empty on the last page. */
  public Optional<String> next() {
    return body.path("next").stringValueOpt();
  }
}
