package dev.winnow.opensearch;

import java.util.Locale;

/** The values of a query's {@code prefetch}. Hits never depend on it. */
enum PrefetchSetting {
  ADAPTIVE,
  ALWAYS,
  NEVER;

  static PrefetchSetting parse(String text) {
    for (PrefetchSetting mode : values()) {
      if (mode.text().equals(text)) {
        return mode;
      }
    }
    throw new IllegalArgumentException(
        "[prefetch] must be adaptive, always or never, not [" + text + "]");
  }

  String text() {
    return name().toLowerCase(Locale.ROOT);
  }
}
