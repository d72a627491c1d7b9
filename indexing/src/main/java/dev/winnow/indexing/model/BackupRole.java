package dev.winnow.indexing.model;

/** What a catalog is to a backup. */
public enum BackupRole {
  NONE,
  PRIMARY,
  FOLLOWER,
  /** A primary whose backup another server has taken over. */
  DEPOSED
}
