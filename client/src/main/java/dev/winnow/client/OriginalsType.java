package dev.winnow.client;

/** How a collection keeps its vectors on disk. */
public enum OriginalsType {
  /** As they were given. */
  FLOAT32,
  /** In half the space. They are rounded once, on arrival, and refused if out of range. */
  FLOAT16
}
