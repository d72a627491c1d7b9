package dev.winnow.indexing.search;

/** When a search asks the kernel for its pages ahead of reading them. Hits never depend on it. */
public enum PrefetchMode {
  /** While the collection's recent searches have had to wait for the disk. */
  ADAPTIVE,
  ALWAYS,
  NEVER
}
