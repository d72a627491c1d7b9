package dev.winnow.opensearch;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.opensearch.core.common.io.stream.StreamInput;
import org.opensearch.core.common.io.stream.StreamOutput;
import org.opensearch.core.xcontent.XContentBuilder;

/**
 * What a {@code winnow} query asks for, apart from its filter. The limits are the Winnow server's.
 *
 * @param vector wraps a whole array, and unlike one is equal to another of the same values
 */
record VectorSearch(
    String field,
    FloatBuffer vector,
    int k,
    @Nullable Double recall,
    @Nullable Double oversample,
    @Nullable Integer ef,
    String prefetch) {
  static final int DEFAULT_K = 10;
  static final int MAX_K = 10_000;
  static final int MAX_CANDIDATES = 100_000;

  VectorSearch {
    if (!List.of("adaptive", "always", "never").contains(prefetch)) {
      throw new IllegalArgumentException(
          "[prefetch] must be adaptive, always or never, not [" + prefetch + "]");
    }
    if (recall != null) {
      Effort.forRecall(recall);
      if (oversample != null || ef != null) {
        throw new IllegalArgumentException(
            "[recall] cannot go with [oversample] or [ef]; remove either");
      }
    }
    if (oversample != null && !(oversample >= 1 && k * oversample <= MAX_CANDIDATES)) {
      throw new IllegalArgumentException(
          "[oversample] must be at least 1, and k x oversample at most %s, not %s x %s"
              .formatted(MAX_CANDIDATES, k, oversample));
    }
  }

  static VectorSearch readFrom(StreamInput in) throws IOException {
    String field = in.readString();
    FloatBuffer vector = FloatBuffer.wrap(in.readFloatArray());
    int k = in.readVInt();
    Double oversample = in.readOptionalDouble();
    Integer ef = in.readOptionalVInt();
    String prefetch = in.readString();
    return oversample != null && oversample < 1
        ? new VectorSearch(field, vector, k, oversample, null, ef, prefetch)
        : new VectorSearch(field, vector, k, null, oversample, ef, prefetch);
  }

  void writeTo(StreamOutput out) throws IOException {
    out.writeString(field);
    out.writeFloatArray(vector.array());
    out.writeVInt(k);
    // A recall is under 1 and an oversample is not, so they share a place. Nodes are upgraded
    // one at a time, so a change to these bytes would fail searches in the meantime.
    out.writeOptionalDouble(recall != null ? recall : oversample);
    out.writeOptionalVInt(ef);
    out.writeString(prefetch);
  }

  void writeTo(XContentBuilder out) throws IOException {
    out.field("field", field).field("vector", vector.array()).field("k", k);
    if (recall != null) {
      out.field("recall", recall);
    }
    if (oversample != null) {
      out.field("oversample", oversample);
    }
    if (ef != null) {
      out.field("ef", ef);
    }
    out.field("prefetch", prefetch);
  }

  SearchRule rule(VectorShape shape, boolean filtered) {
    if (oversample == null && ef == null) {
      return Effort.forRecall(recall == null ? Effort.DEFAULT_RECALL : recall);
    }
    SearchDepth depth = SearchDepth.of(k, oversample, ef, shape.dimensions(), shape.bits());
    return filtered && oversample == null ? depth.forFilter() : depth;
  }

  /** Throws {@link IllegalArgumentException} unless the vector suits the field of that index. */
  void check(String index, VectorShape shape) {
    try {
      shape.check(vector.array());
    } catch (IllegalArgumentException e) {
      throw refusal(index, e.getMessage());
    }
  }

  IllegalArgumentException wrongType(String index, String type) {
    return refusal(index, "its type is [" + type + "], not [" + VectorFieldType.NAME + "]");
  }

  private IllegalArgumentException refusal(String index, @Nullable String reason) {
    return new IllegalArgumentException(
        "[winnow] query on field [" + field + "] of index [" + index + "]: " + reason);
  }
}
