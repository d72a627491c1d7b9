package dev.winnow.indexing.filter;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Finds what stored metadata has under a dotted path, just as {@link MetadataFields} indexes it:
 * through arrays, and whether a dot lies between two levels or inside a name.
 */
public final class MetadataValues {
  private MetadataValues() {}

  /** The strings, numbers and booleans under the path, also those in its arrays. */
  public static List<JsonNode> at(JsonNode metadata, String path) {
    List<JsonNode> scalars = new ArrayList<>();
    for (JsonNode node : asGiven(metadata, path)) {
      collectScalars(node, scalars);
    }
    return scalars;
  }

  /** All but null under the path. An array there stays whole. */
  static List<JsonNode> asGiven(JsonNode metadata, String path) {
    List<JsonNode> found = new ArrayList<>(1);
    collect(metadata, path, 0, true, found);
    return found;
  }

  /** The value under the path, if the metadata matches {@link RecordFilter.SingleValued} there. */
  static @Nullable JsonNode single(JsonNode metadata, String path) {
    List<JsonNode> outsideArrays = new ArrayList<>(1);
    collect(metadata, path, 0, false, outsideArrays);
    return outsideArrays.size() == 1
            && isScalar(outsideArrays.getFirst())
            && asGiven(metadata, path).size() == 1
        ? outsideArrays.getFirst()
        : null;
  }

  private static void collect(
      JsonNode node, String path, int from, boolean throughArrays, List<JsonNode> found) {
    if (node.isArray() && throughArrays) {
      node.forEach(element -> collect(element, path, from, true, found));
      return;
    }
    for (Map.Entry<String, JsonNode> property : node.properties()) {
      if (!path.startsWith(property.getKey(), from) || property.getValue().isNull()) {
        continue;
      }
      int end = from + property.getKey().length();
      if (end == path.length()) {
        found.add(property.getValue());
      } else if (path.charAt(end) == '.') {
        collect(property.getValue(), path, end + 1, throughArrays, found);
      }
    }
  }

  private static void collectScalars(JsonNode node, List<JsonNode> scalars) {
    if (node.isArray()) {
      node.forEach(element -> collectScalars(element, scalars));
    } else if (isScalar(node)) {
      scalars.add(node);
    }
  }

  static boolean isScalar(JsonNode node) {
    return !node.isContainer() && !node.isNull();
  }
}
