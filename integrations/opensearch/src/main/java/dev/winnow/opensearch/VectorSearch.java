package dev.winnow.opensearch;

import dev.winnow.rerank.SearchDepth;
import java.io.IOException;
import java.nio.FloatBuffer;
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
    @Nullable Double oversample,
    @Nullable Integer ef,
    PrefetchSetting prefetch) {
  static final int DEFAULT_K = 10;
  static final int MAX_K = 10_000;
  static final int MAX_CANDIDATES = 100_000;

  VectorSearch {
    if (oversample != null && !(oversample >= 1 && k * oversample <= MAX_CANDIDATES)) {
      throw new IllegalArgumentException(
          "[oversample] must be at least 1, and k x oversample at most %s, not %s x %s"
              .formatted(MAX_CANDIDATES, k, oversample));
    }
  }

  static VectorSearch readFrom(StreamInput in) throws IOException {
    return new VectorSearch(
        in.readString(),
        FloatBuffer.wrap(in.readFloatArray()),
        in.readVInt(),
        in.readOptionalDouble(),
        in.readOptionalVInt(),
        PrefetchSetting.parse(in.readString()));
  }

  void writeTo(StreamOutput out) throws IOException {
    out.writeString(field);
    out.writeFloatArray(vector.array());
    out.writeVInt(k);
    out.writeOptionalDouble(oversample);
    out.writeOptionalVInt(ef);
    out.writeString(prefetch.text());
  }

  void writeTo(XContentBuilder out) throws IOException {
    out.field("field", field).field("vector", vector.array()).field("k", k);
    if (oversample != null) {
      out.field("oversample", oversample);
    }
    if (ef != null) {
      out.field("ef", ef);
    }
    out.field("prefetch", prefetch.text());
  }

  SearchDepth depth(VectorShape shape, boolean filtered) {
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
