package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.server.Problem.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request and its reply, as a handler sees them. It stays on the request's thread. */
final class Exchange implements AutoCloseable {
  /** Says when collections, aliases and the server came and went. Operators filter on its name. */
  static final Logger CHANGE_LOG = LoggerFactory.getLogger("dev.winnow.server.ChangeLog");

  private static final int MAX_JSON_BYTES = 16 << 20;
  private static final byte[] NO_BYTES = {};

  /** The most heap that the parser needs for each byte of a long string, while it decodes it. */
  private static final int PARSER_EXPANSION = 4;

  final HttpService service;
  final ClientInput input;
  final ClientOutput output;

  private final long arrivedNanos = System.nanoTime();
  private final Request request;
  private final String name;
  private final RequestMemory.Account memory;
  private byte[] body = NO_BYTES;
  private int bodyLength;
  private Scheduler.@Nullable Turn turn;
  private Grant granted = Grant.NOTHING;
  private Map<String, String> parameters = Map.of();
  private boolean refresh;
  private @Nullable Catalog catalog;
  private @Nullable String readFrom;
  private @Nullable BulkTally tally;
  private @Nullable Applied applied;

  /** What a request has changed for good: as fields for programs, and as a sentence for people. */
  record Applied(JsonObject fields, String sentence) {}

  Exchange(
      HttpService service, Request request, Response response, String name, ClientInput input) {
    this.service = service;
    this.request = request;
    this.name = name;
    this.input = input;
    this.output = new ClientOutput(response);
    this.memory = service.capacity.requestMemory.open();
  }

  /** Throws unless the caller may use the route, its parameters fit, and the server is serving. */
  void admit(Route route) {
    granted = service.guard.admit(request, route.access(), name);
    if (route.access() != Access.NONE) {
      parameters = route.parseQuery(request.getHttpURI().getQuery());
      // A bad value must be refused before anything is written. Python spells these with a capital.
      String value = parameters.getOrDefault("refresh", "");
      refresh = value.isEmpty() || value.equalsIgnoreCase("true");
      if (!refresh && !value.equalsIgnoreCase("false")) {
        throw Problem.invalid("refresh must be true or false, not " + Excerpt.of(value));
      }
      catalog();
    }
  }

  @Nullable String parameter(String key) {
    return parameters.get(key);
  }

  /** Whether the request's writes must be visible to searches before the reply. */
  boolean wantsRefresh() {
    return refresh;
  }

  Grant granted() {
    return granted;
  }

  /** Logs a change that is done. The names in it have been accepted, so they need no escaping. */
  void logChange(String change) {
    CHANGE_LOG.info("{}; by {} from {}", change, granted.kind(), Request.getRemoteAddr(request));
  }

  long elapsedNanos() {
    return System.nanoTime() - arrivedNanos;
  }

  /** The catalog, or a 503. Once a request has it, it keeps it through a drain. */
  Catalog catalog() {
    if (catalog == null) {
      catalog = service.catalog();
    }
    return catalog;
  }

  /** The collection, alias or file that the URL names. */
  String name() {
    return name;
  }

  VectorCollection collection() {
    return withCollection(collection -> collection);
  }

  /** The collection, which is created with these settings if it is missing. */
  VectorCollection collectionOrNew(CollectionSpec settings) {
    if (catalog().createIfMissing(name(), settings)) {
      logChange("created collection " + name);
    }
    return collection();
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

  /**
   * Reads the collection: within the token's scope, charged, and cancelled if the client leaves.
   */
  <T> T read(Function<CollectionSearcher, T> body) {
    return withCollection(
        collection -> {
          readFrom = collection.name();
          if (turn != null && !collection.isOpen()) {
            // Opening may wait for a commit or a replay, and must not hold up other collections.
            turn.lendDuring(collection::open);
          }
          return body.apply(collection.searcher().serving(caller()));
        });
  }

  /**
   * Runs a read. If the URL names an alias, which is switched and its old collection dropped
   * meanwhile, the read runs again on the new one.
   */
  <T> T withCollection(Function<VectorCollection, T> read) {
    return catalog().aliases().follow(name, own -> read.apply(catalog().get(own)));
  }

  /** The own name of the collection that {@link #read} went to, also through an alias. */
  String readFrom() {
    return Objects.requireNonNull(readFrom);
  }

  /** What the engine needs of this request: its scope, arrival, cancellation and memory account. */
  Caller caller() {
    BooleanSupplier cancelled =
        () -> service.isCutOff() || (input.isComplete() && output.hasLeft());
    LongConsumer betweenBlocks = turn == null ? _ -> {} : turn::betweenBlocks;
    return new Caller(granted.scope(), arrivedNanos, cancelled, memory::charge, betweenBlocks);
  }

  /** Skims a body that has been received and not yet parsed. */
  Demand demand(int fieldDepth) {
    return Demand.skim(body, bodyLength, fieldDepth);
  }

  /** Waits for a turn, which this request's reads then offer to others between their blocks. */
  Scheduler.Turn takeTurn(Object kind, long timeoutMillis, Duration maxWait) {
    var work = new SchedulingPolicy.Work(name(), kind);
    turn =
        service.capacity.searches.enter(
            work, granted.credential(), arrivedNanos, timeoutMillis, maxWait);
    memory.waitIn(turn);
    return turn;
  }

  /** The body with its content encoding undone. The caller closes the result. */
  InputStream decodedBody() throws IOException {
    String encoding =
        String.join(", ", request.getHeaders().getValuesList(HttpHeader.CONTENT_ENCODING));
    return switch (encoding.toLowerCase(Locale.ROOT)) {
      case "", "identity" -> input;
      case "gzip", "x-gzip" -> input.hasBody() ? GzipBody.open(input) : input;
      default -> {
        output.header("Accept-Encoding", "gzip");
        throw new Problem(
            Kind.UNSUPPORTED_ENCODING,
            "Content-Encoding " + Excerpt.of(encoding) + " is unknown; use gzip or none");
      }
    };
  }

  /** Receives the whole body, and returns the step that parses it, which may be taken once. */
  <T> Supplier<T> receiveJson(JsonInput.Shape<T> shape) throws IOException {
    int length = receive();
    long parserBytes = length > RequestMemory.FREE_BYTES ? (long) PARSER_EXPANSION * length : 0;
    reserve(parserBytes);
    // Parsing lets go of the bytes, and what it has read is charged in their place.

    return () -> {
      byte[] bytes = body;
      body = NO_BYTES;
      T value = JsonInput.readBody(bytes, length, memory::charge, shape);
      reserve(-bytes.length - parserBytes);
      return value;
    };
  }

  /** Fills {@link #body}, and returns how many of its bytes are used. */
  private int receive() throws IOException {
    long declared = input.hasBody() ? request.getLength() : 0;
    if (declared > MAX_JSON_BYTES) {
      throw tooLarge();
    }
    // The declared length is only a hint, so that a header alone allocates nothing large.
    byte[] bytes =
        new byte[declared < 0 ? 8 << 10 : (int) Math.min(declared + 1, RequestMemory.FREE_BYTES)];
    reserve(bytes.length);
    int length = 0;
    try (InputStream in = decodedBody()) {
      for (int count; (count = in.read(bytes, length, bytes.length - length)) >= 0; ) {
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
    body = bytes;
    bodyLength = length;
    return length;
  }

  private static Problem tooLarge() {
    return new Problem(
        Kind.TOO_LARGE, "the body is over the limit of 16 MiB, decompressed; split the request");
  }

  void reply(JsonObject body) throws IOException {
    output.send(200, "application/json", body::writeTo);
  }

  /**
   * Streams a collection, following an alias as {@link #withCollection} does until a byte is out.
   */
  void download(String contentType, Function<VectorCollection, ClientOutput.Body> content)
      throws IOException {
    boolean headersOnly = request.getMethod().equals("HEAD");
    try {
      withCollection(
          collection -> {
            try {
              output.send(
                  200, contentType, headersOnly ? OutputStream::flush : content.apply(collection));
              return collection;
            } catch (StoreException.NotFound e) {
              // A second attempt would append another collection to what the client already has.
              throw output.hasBegun() ? Problem.from(e) : e;
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          });
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  @Override
  public void close() {
    input.release();
    memory.close();
  }
}
