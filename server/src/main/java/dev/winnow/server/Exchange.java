package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.request.Caller;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.JsonInput;
import dev.winnow.server.json.JsonObject;
import dev.winnow.server.json.Problem;
import dev.winnow.server.json.Problem.Kind;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One request and its reply, as a handler sees them. It stays on the request's thread. */
final class Exchange implements AutoCloseable {
  static final int MAX_JSON_BYTES = 16 << 20;

  /** The most heap that the parser needs for each byte of a long string, while it decodes it. */
  private static final int PARSER_EXPANSION = 4;

  private final long arrivedNanos = System.nanoTime();
  private final Context context;
  private final Lifecycle lifecycle;
  private final Duration idleTimeout;
  private final RequestMemory.Account memory;
  private Grant granted = Grant.NOTHING;
  private QueryParameters parameters = QueryParameters.NONE;
  private @Nullable Catalog catalog;
  private @Nullable String readFrom;
  private @Nullable BulkTally tally;
  private @Nullable Applied applied;
  private @Nullable ClientWatch watch;

  /** What a request has changed for good: as fields for programs, and as a sentence for people. */
  record Applied(JsonObject fields, String sentence) {}

  /** A JSON body that has been received and is not yet parsed. */
  final class JsonBody {
    private byte[] bytes;
    private final int length;
    private final long chargedBytes;

    private JsonBody(byte[] bytes, int length) {
      long parserBytes = length > RequestMemory.FREE_BYTES ? (long) PARSER_EXPANSION * length : 0;
      reserve(parserBytes);
      this.bytes = bytes;
      this.length = length;
      this.chargedBytes = bytes.length + parserBytes;
    }

    /** Parses the body, once. What it reads is charged to the request in place of the bytes. */
    <T> T parse(JsonInput.Shape<T> shape) {
      T value = JsonInput.readBody(bytes, length, memory::charge, shape);
      bytes = new byte[0];
      memory.charge(-chargedBytes);
      return value;
    }
  }

  /** Writes a reply of any length. */
  @FunctionalInterface
  interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  Exchange(Context context, Lifecycle lifecycle, Duration idleTimeout, RequestMemory budget) {
    this.context = context;
    this.lifecycle = lifecycle;
    this.idleTimeout = idleTimeout;
    this.memory = budget.open();
  }

  void admitted(Grant granted, QueryParameters parameters) {
    this.granted = granted;
    this.parameters = parameters;
  }

  Grant granted() {
    return granted;
  }

  QueryParameters parameters() {
    return parameters;
  }

  long elapsedNanos() {
    return System.nanoTime() - arrivedNanos;
  }

  /** The catalog, or a 503. Once a request has it, it keeps it through a drain. */
  Catalog catalog() {
    if (catalog == null) {
      catalog = lifecycle.catalog();
    }
    return catalog;
  }

  String pathPart(String name) {
    return context.pathParam(name);
  }

  /** The name in the URL, which may be an alias. */
  String collectionName() {
    return context.pathParamMap().getOrDefault("name", "default");
  }

  VectorCollection collection() {
    return catalog().get(collectionName());
  }

  /** What a bulk request has done so far. */
  BulkTally tally() {
    if (tally == null) {
      tally = new BulkTally();
    }
    return tally;
  }

  /**
   * Notes a change that is durable, so that the reply to any later failure says so. Without it, an
   * error reply means that nothing was changed.
   *
   * @param sentence such as "3 records were deleted"
   */
  void applied(JsonObject fields, String sentence) {
    applied = new Applied(fields, sentence);
  }

  @Nullable Applied applied() {
    return applied;
  }

  /**
   * Charges heap to this request until it ends or gives it back with a negative number; a 429 or
   * 413 if it cannot be had. The body, what is parsed from it and what the searcher reads are
   * charged without a call to this.
   */
  void reserve(long bytes) {
    memory.charge(bytes);
  }

  /** Reads the collection: within the token's scope, charged, and ending with the client. */
  <T> T read(Function<CollectionSearcher, T> body) {
    return catalog()
        .aliases()
        .follow(
            collectionName(),
            name -> {
              readFrom = name;
              return body.apply(catalog().get(name).searcher().serving(caller()));
            });
  }

  /** The own name of the collection that {@link #read} went to, also through an alias. */
  String readFrom() {
    return Objects.requireNonNull(readFrom);
  }

  /**
   * This request as the engine knows it: its scope, its arrival, its memory, and whether it is
   * still wanted.
   */
  Caller caller() {
    return new Caller(granted.scope(), arrivedNanos, this::isInVain, memory::charge);
  }

  private boolean isInVain() {
    if (watch == null) {
      watch = new ClientWatch(context.req());
    }
    return lifecycle.isCutOff() || watch.hasLeft();
  }

  /** The body as it was sent; see {@link #decoded}. */
  ClientInput input() throws IOException {
    return new ClientInput(context.req().getInputStream(), idleTimeout, lifecycle);
  }

  /** Undoes the content encoding. The caller closes the result. */
  InputStream decoded(ClientInput input) {
    List<String> headers = Collections.list(context.req().getHeaders("Content-Encoding"));
    String encoding = String.join(", ", headers);
    return switch (encoding.toLowerCase(Locale.ROOT)) {
      case "", "identity" -> input;
      case "gzip", "x-gzip" -> new GzipMembers(input);
      default -> {
        header("Accept-Encoding", "gzip");
        throw new Problem(
            Kind.UNSUPPORTED_ENCODING,
            "Content-Encoding " + Excerpts.quoted(encoding) + " is unknown; use gzip or none");
      }
    };
  }

  /**
   * Receives the whole body. Parsing is a separate step so that it can wait for a turn, which a
   * slow client must not hold.
   */
  JsonBody receiveJson() throws IOException {
    long declared = context.req().getContentLengthLong();
    if (declared > MAX_JSON_BYTES) {
      throw tooLarge();
    }
    // The declared length is only a hint, so that a header alone allocates nothing large.
    byte[] bytes =
        new byte[declared < 0 ? 8 << 10 : (int) Math.min(declared + 1, RequestMemory.FREE_BYTES)];
    reserve(bytes.length);
    int length = 0;
    try (InputStream body = decoded(input())) {
      for (int count; (count = body.read(bytes, length, bytes.length - length)) >= 0; ) {
        length += count;
        if (length > MAX_JSON_BYTES) {
          throw tooLarge();
        }
        if (length == bytes.length) {
          int larger = 2 * length < MAX_JSON_BYTES ? 2 * length : MAX_JSON_BYTES + 1;
          reserve(larger);
          bytes = Arrays.copyOf(bytes, larger);
          memory.charge(-length);
        }
      }
    }
    return new JsonBody(bytes, length);
  }

  /** Refuses a body with fields, whose sender expects them to narrow what is about to be done. */
  void receiveNothing() throws IOException {
    receiveJson().parse(in -> in.nextField(List.of()) == null);
  }

  private static Problem tooLarge() {
    return new Problem(
        Kind.TOO_LARGE, "the body is over the limit of 16 MiB, decompressed; split the request");
  }

  void header(String name, String value) {
    context.res().setHeader(name, value);
  }

  void reply(int status, JsonObject body) throws IOException {
    reply(status, "application/json", body::writeTo);
  }

  /**
   * Sends a reply. One that fits Jetty's buffer goes out with its Content-Length in a single write.
   * If the content throws, the reply is left unfinished.
   */
  void reply(int status, String contentType, Content content) throws IOException {
    HttpServletResponse response = context.res();
    response.setStatus(status);
    response.setContentType(contentType);
    response.setHeader("X-Content-Type-Options", "nosniff");
    OutputStream out = response.getOutputStream();
    content.writeTo(out);
    out.close();
  }

  /** Like {@link #reply}, for content too costly to produce when only the headers are wanted. */
  void stream(String contentType, Content content) throws IOException {
    boolean headersOnly = context.req().getMethod().equals("HEAD");
    reply(200, contentType, headersOnly ? OutputStream::flush : content);
  }

  @Override
  public void close() {
    memory.close();
  }
}
