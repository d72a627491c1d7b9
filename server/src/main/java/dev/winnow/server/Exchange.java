package dev.winnow.server;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.server.Problem.Kind;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request and its reply, as a handler sees them. It stays on the request's thread. */
final class Exchange implements AutoCloseable {
  static final int MAX_JSON_BYTES = 16 << 20;
  private static final byte[] NO_BYTES = {};

  /** The most heap that the parser needs for each byte of a long string, while it decodes it. */
  private static final int PARSER_EXPANSION = 4;

  final ClientConnection connection;

  private final long arrivedNanos = System.nanoTime();
  private final Context context;
  private final Lifecycle lifecycle;
  private final Duration idleTimeout;
  private final RequestMemory.Account memory;
  private byte[] body = NO_BYTES;
  private int bodyLength;
  private LongConsumer betweenBlocks = _ -> {};
  private Consumer<Runnable> lendCore = Runnable::run;
  private @Nullable String collectionName;
  private Grant granted = Grant.NOTHING;
  private QueryParameters parameters = QueryParameters.NONE;
  private @Nullable Catalog catalog;
  private @Nullable String readFrom;
  private @Nullable BulkTally tally;
  private @Nullable Applied applied;

  /** What a request has changed for good: as fields for programs, and as a sentence for people. */
  record Applied(JsonObject fields, String sentence) {}

  /** Writes a reply of any length. */
  @FunctionalInterface
  interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  Exchange(Context context, Lifecycle lifecycle, Duration idleTimeout, RequestMemory budget) {
    this.context = context;
    this.connection = new ClientConnection(context.req());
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

  String clientAddress() {
    return context.req().getRemoteAddr();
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
    if (collectionName == null) {
      collectionName = context.pathParamMap().getOrDefault("name", "default");
    }
    return collectionName;
  }

  VectorCollection collection() {
    return withCollection(collection -> collection);
  }

  /** The collection, which is created with these settings if it is missing. */
  VectorCollection collectionOrNew(CollectionSpec settings) {
    if (catalog().createIfMissing(collectionName(), settings)) {
      ChangeLog.created(this);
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
          if (!collection.isOpen()) {
            // Opening may wait for a commit or a replay, and must not hold up other collections.
            lendCore.accept(collection::open);
          }
          return body.apply(collection.searcher().serving(caller()));
        });
  }

  /**
   * Runs a read. If the URL names an alias, which is switched and its old collection dropped
   * meanwhile, the read runs again on the new one.
   */
  <T> T withCollection(Function<VectorCollection, T> read) {
    return catalog().aliases().follow(collectionName(), name -> read.apply(catalog().get(name)));
  }

  /** The own name of the collection that {@link #read} went to, also through an alias. */
  String readFrom() {
    return Objects.requireNonNull(readFrom);
  }

  /** What the engine needs of this request: its scope, arrival, cancellation and memory account. */
  Caller caller() {
    BooleanSupplier cancelled = () -> lifecycle.isCutOff() || connection.hasLeft();
    return new Caller(granted.scope(), arrivedNanos, cancelled, memory::charge, betweenBlocks);
  }

  /** Skims a body that has been received and not yet parsed. */
  Demand demand(int fieldDepth) {
    return Demand.skim(body, bodyLength, fieldDepth);
  }

  /** Waits for a turn, which this request's reads then offer to others between their blocks. */
  Scheduler.Turn takeTurn(Scheduler scheduler, Object kind, long timeoutMillis, Duration maxWait) {
    var work = new SchedulingPolicy.Work(collectionName(), kind);
    Scheduler.Turn turn =
        scheduler.enter(work, granted.credential(), arrivedNanos, timeoutMillis, maxWait);
    betweenBlocks = turn::betweenBlocks;
    lendCore = turn::lendDuring;
    memory.waitThrough(turn::lendDuring);
    return turn;
  }

  /** The body as it was sent; see {@link #decoded}. */
  ClientInput input() throws IOException {
    return new ClientInput(context.req().getInputStream(), idleTimeout, lifecycle);
  }

  /** Undoes the content encoding. The caller closes the result. */
  InputStream decoded(ClientInput input) throws IOException {
    List<String> headers = Collections.list(context.req().getHeaders("Content-Encoding"));
    String encoding = String.join(", ", headers);
    return switch (encoding.toLowerCase(Locale.ROOT)) {
      case "", "identity" -> input;
      case "gzip", "x-gzip" -> connection.hasBody() ? GzipBody.open(input) : input;
      default -> {
        header("Accept-Encoding", "gzip");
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
    long declared = context.req().getContentLengthLong();
    if (declared > MAX_JSON_BYTES) {
      throw tooLarge();
    }
    // The declared length is only a hint, so that a header alone allocates nothing large.
    byte[] bytes =
        new byte[declared < 0 ? 8 << 10 : (int) Math.min(declared + 1, RequestMemory.FREE_BYTES)];
    reserve(bytes.length);
    int length = 0;
    try (InputStream in = decoded(input())) {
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

  /**
   * Streams a collection, following an alias as {@link #withCollection} does until a byte is out.
   */
  void download(String contentType, Function<VectorCollection, Content> content)
      throws IOException {
    boolean headersOnly = context.req().getMethod().equals("HEAD");
    try {
      withCollection(
          collection -> {
            try {
              context.res().resetBuffer();
              reply(
                  200, contentType, headersOnly ? OutputStream::flush : content.apply(collection));
              return collection;
            } catch (StoreException.NotFound e) {
              // A second attempt would append another collection to what the client already has.
              throw context.res().isCommitted() ? Problem.from(e) : e;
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
    memory.close();
  }
}
