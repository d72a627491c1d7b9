package dev.winnow.loader.rows;

/** What a file is read for. It picks the dataset in a file that holds several, as HDF5 does. */
public enum Role {
  /** The vectors to index: {@code train} in an ann-benchmarks file. */
  BASE,
  /** The vectors to search for: {@code test}. */
  QUERIES,
  /** Each query's true neighbours: {@code neighbors}. */
  TRUTH
}
