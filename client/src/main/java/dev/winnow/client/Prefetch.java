package dev.winnow.client;

/** When a search asks the kernel to read candidates ahead. Hits never depend on it. */
public enum Prefetch {
  ADAPTIVE,
  ALWAYS,
  NEVER
}
