package dev.winnow.indexing.filter;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** JSON for tests, written with single quotes. */
public final class JsonText {
  private JsonText() {}

  public static JsonNode tree(String json) {
    return JsonMapper.shared().readTree(json.replace('\'', '"'));
  }

  public static ObjectNode object(String json) {
    return (ObjectNode) tree(json);
  }

  public static RecordFilter filter(String json) {
    return RecordFilter.parse(tree(json));
  }
}
