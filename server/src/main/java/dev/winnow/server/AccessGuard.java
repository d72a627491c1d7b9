package dev.winnow.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.server.Problem.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides who may call. Thread-safe.
 *
 * <p>With a key set, the key or a token signed with it decides. With none, whoever reaches the port
 * may, except through a browser: any web page can post to loopback, and by pointing its own name at
 * 127.0.0.1 can read the replies too. The first shows in {@code Origin}, the second in {@code
 * Host}.
 */
final class AccessGuard {
  private static final String BEARER = "Bearer ";
  private static final Pattern IP_ADDRESS =
      Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}|\\[[0-9a-f:.]+]");

  final Tokens tokens = new Tokens(this::apiKeys);
  private final Keys apiKeys;
  private final Keys readKeys;
  private final Set<String> ownNames;

  AccessGuard(ServerOptions options) throws IOException {
    apiKeys = new Keys(options.apiKey, options.apiKeyFile);
    readKeys = new Keys(options.readKey, options.readKeyFile);
    if (!Collections.disjoint(apiKeys.current(), readKeys.current())) {
      throw new IllegalArgumentException(
          "a read key is an API key too, so it could write; choose different keys");
    }
    ownNames =
        Stream.concat(
                Stream.of("localhost", options.get(ServerOption.HOST)),
                options.get(ServerOption.ALLOWED_HOST).stream())
            .map(name -> name.strip().toLowerCase(Locale.ROOT))
            .collect(Collectors.toUnmodifiableSet());
  }

  /** A key that is later put in both files only reads, since its holders could otherwise sign. */
  private List<String> apiKeys() {
    List<String> readers = readKeys.current();
    List<String> keys = apiKeys.current();
    return Collections.disjoint(keys, readers)
        ? keys
        : keys.stream().filter(key -> !readers.contains(key)).toList();
  }

  boolean allowsWrites() {
    return apiKeys.isSet() || !readKeys.isSet();
  }

  /** The key that may do most, for the server's requests to itself. */
  @Nullable String ownKey() {
    return Stream.concat(apiKeys().stream(), readKeys.current().stream()).findFirst().orElse(null);
  }

  /**
   * Returns what the request may do, which is at least what is needed, or throws 401 or 403.
   *
   * @param name the collection or alias that the URL means, if the route is about one
   */
  Grant admit(Request request, Access needed, String name) {
    String bearer = bearer(request.getHeaders().get("Authorization"));
    if (!apiKeys.isSet() && !readKeys.isSet()) {
      requireOwnHost(request);
      requireOwnOrigin(request, needed);
      if (needed != Access.NONE && bearer != null && Tokens.isMeantForWinnow(bearer)) {
        // Ignoring the token would show its holder every tenant's records.
        throw new Problem(
            Kind.UNAUTHORIZED,
            "this server has no key, so it cannot enforce a token; set WINNOW_API_KEY on it");
      }
      return Grant.KEYLESS;
    }
    if (needed == Access.NONE) {
      return Grant.NOTHING;
    }
    Grant granted = authenticate(bearer);
    granted.require(needed, name);
    return granted;
  }

  private static @Nullable String bearer(@Nullable String header) {
    return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? header.substring(BEARER.length()).strip()
        : null;
  }

  private Grant authenticate(@Nullable String bearer) {
    if (bearer == null) {
      throw new Problem(
          Kind.UNAUTHORIZED, "this server needs a key; send the header Authorization: Bearer KEY");
    }
    if (isAmong(bearer, apiKeys())) {
      return Grant.API_KEY;
    }
    if (isAmong(bearer, readKeys.current())) {
      return Grant.READ_KEY;
    }
    return tokens
        .verify(bearer)
        .orElseThrow(
            () ->
                new Problem(
                    Kind.UNAUTHORIZED,
                    "the key is wrong; send the server's WINNOW_API_KEY or WINNOW_READ_KEY, or a"
                        + " token"));
  }

  private void requireOwnHost(Request request) {
    String name = Request.getServerName(request).toLowerCase(Locale.ROOT);
    if (!ownNames.contains(name) && !IP_ADDRESS.matcher(name).matches()) {
      throw new Problem(
          Kind.FORBIDDEN,
          "the Host %s is not this server's; set WINNOW_API_KEY, or add it with --allowed-host"
              .formatted(Excerpt.of(name)));
    }
  }

  private static void requireOwnOrigin(Request request, Access needed) {
    String origin = request.getHeaders().get("Origin");
    boolean foreign;
    if (origin != null) {
      // Either scheme will do, since a proxy in front may have taken off the TLS.
      String host = request.getHeaders().get("Host");
      foreign =
          !origin.equalsIgnoreCase("http://" + host) && !origin.equalsIgnoreCase("https://" + host);
    } else {
      // An image or a link sends no Origin. A link may open the console, and nothing else.
      String site = request.getHeaders().get("Sec-Fetch-Site");
      foreign = needed != Access.NONE && ("cross-site".equals(site) || "same-site".equals(site));
    }
    if (foreign) {
      throw new Problem(
          Kind.FORBIDDEN,
          "a server with no key refuses web pages of another origin; set WINNOW_API_KEY");
    }
  }

  /** The time that {@code isEqual} takes depends only on the length of its first argument. */
  private static boolean isAmong(String bearer, List<String> keys) {
    byte[] offered = bearer.getBytes(UTF_8);
    for (String key : keys) {
      if (MessageDigest.isEqual(offered, key.getBytes(UTF_8))) {
        return true;
      }
    }
    return false;
  }

  /**
   * The keys of one kind: none, one fixed key, or the lines of a file that may change. A file that
   * becomes unusable has no keys, so emptying it revokes them. Thread-safe.
   */
  static final class Keys {
    private static final Logger LOG = LoggerFactory.getLogger(AccessGuard.class);

    /** The content is compared, since a file's size and time can stay the same through a change. */
    private static final long REREAD_NANOS = 100_000_000;

    private final @Nullable Path file;
    private volatile List<String> keys;
    private volatile long readNanos = System.nanoTime();

    Keys(@Nullable String key, @Nullable Path file) throws IOException {
      this.file = file;
      keys = file != null ? read(file) : key != null ? List.of(key) : List.of();
    }

    /** Whether the server was given keys of this kind, even if their file has none just now. */
    boolean isSet() {
      return file != null || !keys.isEmpty();
    }

    List<String> current() {
      // No keys are not cached, so a file that was caught while being rewritten recovers at once.
      if (file != null && (keys.isEmpty() || System.nanoTime() - readNanos > REREAD_NANOS)) {
        reread(file);
      }
      return keys;
    }

    private synchronized void reread(Path file) {
      readNanos = System.nanoTime();
      List<String> before = keys;
      try {
        keys = read(file);
        if (!keys.equals(before)) {
          LOG.info("the key file {} has changed; keys: {}", file, keys.size());
        }
      } catch (IOException e) {
        keys = List.of();
        if (!before.isEmpty()) {
          LOG.error("{}. Until then, none of its keys is accepted", e.getMessage());
        }
      }
    }

    private static List<String> read(Path file) throws IOException {
      if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
        throw new IOException(
            "cannot read the key file '" + file + "'; check its path and its owner");
      }
      List<String> keys =
          Files.readAllLines(file, ISO_8859_1).stream()
              .filter(line -> !line.isBlank())
              .map(String::strip)
              .toList();
      if (keys.isEmpty() || !keys.stream().allMatch(Keys::fitsInHeader)) {
        throw new IOException(
            "the key file %s %s; put one key on each line, in printable ASCII without spaces"
                .formatted(file, keys.isEmpty() ? "is empty" : "has a line that is no key"));
      }
      return keys;
    }

    static boolean fitsInHeader(String key) {
      return !key.isEmpty() && key.chars().allMatch(c -> c >= '!' && c <= '~');
    }
  }
}
