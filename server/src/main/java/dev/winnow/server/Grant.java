package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.RecordFilter;
import java.util.List;
import java.util.Locale;

/** What one request's key or token allows. Immutable. */
final class Grant {
  static final Grant NOTHING = new Grant(Holder.ANONYMOUS, List.of(), RecordFilter.ALL);
  static final Grant API_KEY = new Grant(Holder.API_KEY, List.of("*"), RecordFilter.ALL);
  static final Grant READ_KEY = new Grant(Holder.READ_KEY, List.of("*"), RecordFilter.ALL);

  /** What every caller of a server without keys may do. */
  static final Grant KEYLESS = new Grant(Holder.API_KEY, List.of("*"), RecordFilter.ALL);

  private final Holder holder;
  private final List<String> collections;
  private final RecordFilter scope;
  private final String credential;

  Grant(Holder holder, List<String> collections, RecordFilter scope) {
    this(holder, collections, scope, holder.name());
  }

  private Grant(Holder holder, List<String> collections, RecordFilter scope, String credential) {
    this.credential = credential;
    this.holder = holder;
    this.collections = List.copyOf(collections);
    this.scope = scope;
  }

  /** The same rights, held through the token with this signature. */
  Grant through(String signature) {
    return new Grant(holder, collections, scope, signature);
  }

  /** Tells callers apart, so that each gets its share of the cores. Never to be shown. */
  String credential() {
    return credential;
  }

  /** The kind of key or token, for the log. */
  String kind() {
    return equals(KEYLESS)
        ? "a caller with no key"
        : holder.name().toLowerCase(Locale.ROOT).replace('_', ' ').replace("api", "API");
  }

  boolean allows(Access needed) {
    return holder.has(needed);
  }

  /** Throws a 403 unless the caller has this access. */
  void require(Access needed) {
    if (!allows(needed)) {
      throw new Problem(Problem.Kind.FORBIDDEN, holder.refusal);
    }
  }

  /**
   * Throws a 403 unless the caller has this access under this name. Whether the name exists is not
   * looked at, so the refusal does not tell.
   */
  void require(Access needed, String name) {
    require(needed);
    if (needed.isToOneCollection() && !covers(name)) {
      throw new Problem(
          Problem.Kind.FORBIDDEN,
          "the token is not for the collection %s, but for %s"
              .formatted(Excerpt.of(name), String.join(", ", collections)));
    }
  }

  /** Whether the caller may use this name of a collection or an alias. */
  boolean covers(String name) {
    for (String pattern : collections) {
      if (pattern.endsWith("*")
          ? name.regionMatches(0, pattern, 0, pattern.length() - 1)
          : name.equals(pattern)) {
        return true;
      }
    }
    return false;
  }

  /** The records that exist for the caller. */
  RecordFilter scope() {
    return scope;
  }

  /** The kinds of key and token that a caller may hold, and what each allows. */
  enum Holder {
    ANONYMOUS("this needs a key"),
    API_KEY(""),
    READ_KEY("the read key cannot write; send the key in WINNOW_API_KEY"),
    WRITE_TOKEN("a write token cannot make tokens, change aliases or read /metrics; send the key"),
    READ_TOKEN("a read token can only read its collections; send a key, or another token"),
    FILTERED_TOKEN(
        "a token with a filter can only search, rerank, get, count, list, facet, export and read"
            + " settings, and without profile"),
    METRICS_TOKEN("a metrics token can only read /metrics");

    /** What the caller is told when it asks for more. */
    final String refusal;

    Holder(String refusal) {
      this.refusal = refusal;
    }

    boolean has(Access needed) {
      return needed == Access.NONE
          || switch (this) {
            case ANONYMOUS -> false;
            case API_KEY -> true;
            case READ_KEY -> READ_TOKEN.has(needed) || needed == Access.METRICS;
            case WRITE_TOKEN -> READ_TOKEN.has(needed) || needed == Access.WRITE;
            case READ_TOKEN -> FILTERED_TOKEN.has(needed) || needed == Access.READ;
            case FILTERED_TOKEN -> needed == Access.NAMES || needed == Access.SCOPED_READ;
            case METRICS_TOKEN -> needed == Access.METRICS;
          };
    }
  }
}
