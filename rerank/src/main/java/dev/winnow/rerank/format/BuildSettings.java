package dev.winnow.rerank.format;

import org.jspecify.annotations.Nullable;

/**
 * What {@link Winnow1VectorsFormat} was asked for. Readers learn all they need from the segment.
 *
 * @param bits null for each field's default
 */
record BuildSettings(
    @Nullable Integer bits, int maxConn, int beamWidth, int graphThreshold, Precision precision) {
  BuildSettings {
    if (bits != null && bits != 1 && bits != 2 && bits != 4) {
      throw new IllegalArgumentException("bits must be 1, 2 or 4, not " + bits);
    }
    if (maxConn < 2 || maxConn > 512) {
      throw new IllegalArgumentException("maxConn must be from 2 to 512, not " + maxConn);
    }
    if (beamWidth < 1 || beamWidth > 3200) {
      throw new IllegalArgumentException("beamWidth must be from 1 to 3200, not " + beamWidth);
    }
    if (graphThreshold < 0) {
      throw new IllegalArgumentException("graphThreshold must not be negative: " + graphThreshold);
    }
  }

  int bitsFor(int dimensions) {
    return bits == null ? Winnow1VectorsFormat.defaultBits(dimensions) : bits;
  }

  int valueBytes() {
    return precision == Precision.FLOAT16 ? Short.BYTES : Float.BYTES;
  }
}
