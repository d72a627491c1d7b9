package dev.winnow.client;

import java.util.Locale;

/** How a reply spells vectors. {@link StoredRecord#vector()} gives the same floats for both. */
public enum VectorFormat {
  /** Decimal numbers; the default. */
  ARRAY,

  /** Little-endian float32 in base64, which is smaller and quicker to parse. */
  BASE64;

  String wireName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
