package dev.winnow.server.access;

import dev.winnow.server.json.Problem;

/** What a route needs, and what a request's key grants. Each includes those before it. */
public enum Access {
  NONE,
  READ,
  WRITE;

  public void require(Access needed) {
    if (compareTo(needed) < 0) {
      throw new Problem(
          Problem.Kind.FORBIDDEN, "the read key cannot write; send the key in WINNOW_API_KEY");
    }
  }
}
