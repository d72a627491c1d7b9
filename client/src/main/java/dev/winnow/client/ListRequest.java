package dev.winnow.client;

import tools.jackson.databind.node.ObjectNode;

/** Asks for a page of records, by id in UTF-8 order. */
public final class ListRequest extends Request {
  private ListRequest(ObjectNode body) {
    super(body);
  }

  public static ListRequest all() {
    return new ListRequest(WireJson.object()).include(Include.values());
  }

  public static ListRequest matching(Filter filter) {
    return new ListRequest(all().with("filter", filter.body));
  }

  /** The most records in the page. */
  public ListRequest limit(int limit) {
    return new ListRequest(with("limit", limit));
  }

  /** Goes on from an earlier page's {@link RecordPage#next()}. */
  public ListRequest after(String next) {
    return new ListRequest(with("after", next));
  }

  /** What records carry beside their id; everything by default. */
  public ListRequest include(Include... parts) {
    return new ListRequest(WireJson.including(body, parts));
  }
}
