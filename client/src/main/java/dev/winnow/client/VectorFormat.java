package dev.winnow.client;

/** How an export spells vectors. */
public enum VectorFormat {
  /** Decimal numbers; the default. */
  ARRAY,

  /** Little-endian float32 in base64, which is smaller and quicker to parse. */
  BASE64
}
