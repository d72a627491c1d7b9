package dev.winnow.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The calls on one collection. Thread-safe and cheap; it borrows the connections of the {@link
 * WinnowClient} that made it.
 */
public final class CollectionClient {
  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9_-]{0,63}");

  private final Transport transport;
  private final String name;
  private final String path;

  CollectionClient(Transport transport, String name) {
    this.transport = transport;
    this.name = checkName(name);
    this.path = "/collections/" + name;
  }

  /** A name becomes part of a path, where one such as {@code ..} would change the route. */
  static String checkName(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "a collection's name must match " + NAME + ", but was: " + name);
    }
    return name;
  }

  public String name() {
    return name;
  }

  /** Creates the collection. Repeating that is harmless; other settings fail with status 409. */
  public CollectionInfo create(CollectionSettings settings) {
    return WireJson.read(
        transport.json(transport.timed(path), "PUT", settings.body), CollectionInfo.class);
  }

  /** Settings and size. Fails with status 404 if there is no such collection. */
  public CollectionInfo info() {
    return WireJson.read(transport.json(transport.timed(path)), CollectionInfo.class);
  }

  /** Sets the mean recall that searches aim for, from 0.5 to 0.999. */
  public CollectionInfo setRecall(double recall) {
    return WireJson.read(
        transport.json(transport.timed(path), "PATCH", WireJson.of("recall", recall)),
        CollectionInfo.class);
  }

  public boolean exists() {
    try {
      info();
      return true;
    } catch (ProblemException e) {
      if (e.status() == 404) {
        return false;
      }
      throw e;
    }
  }

  /** Deletes the collection and its files. */
  public void drop() {
    transport.bytes(transport.untimed(path).DELETE());
  }

  /** As {@link #bulk(Iterable, Refresh)}, with the writes visible on return. */
  public BulkResult bulk(Iterable<Write> writes) {
    return bulk(writes, Refresh.NOW);
  }

  /**
   * Applies writes in order, creating a missing collection if the server allows that. They are
   * streamed, so a lazy iterable of any length takes constant memory; it is advanced on another
   * thread.
   *
   * @throws ProblemException with status 422 if some were refused, in which case the others were
   *     kept. Whatever the status, {@link ProblemException#bulkResult()} says what was.
   */
  public BulkResult bulk(Iterable<Write> writes, Refresh refresh) {
    return bulk(new NdjsonStream(writes.iterator()), refresh);
  }

  /**
   * As {@link #bulk(Iterable, Refresh)}, for NDJSON such as an export. The stream is left open.
   *
   * @throws UncheckedIOException if reading the stream fails
   */
  public BulkResult bulk(InputStream ndjson, Refresh refresh) {
    String route = refresh == Refresh.NOW ? "/bulk" : "/bulk?refresh=false";
    return WireJson.read(upload("POST", route, "application/x-ndjson", ndjson), BulkResult.class);
  }

  /**
   * Deletes the records that match and stores these upserts, all or nothing, for searches and
   * crashes alike.
   */
  public ReplaceResult replace(Filter filter, List<Write> records) {
    ObjectNode body = WireJson.of("filter", filter.body).set("records", WireJson.array(records));
    return WireJson.read(postUntimed("/replace", body), ReplaceResult.class);
  }

  /**
   * Applies a JSON merge patch, in which null removes a key, to the metadata of the records that
   * match. Returns how many there were.
   */
  public long update(Filter filter, Map<String, ? extends @Nullable Object> patch) {
    ObjectNode body = WireJson.of("filter", filter.body).set("metadata", WireJson.tree(patch));
    return postUntimed("/update", body).path("updated").asLong(0);
  }

  /** Makes every acknowledged write visible, such as those sent with {@link Refresh#LATER}. */
  public void refresh() {
    transport.bytes(transport.untimed(path + "/refresh").POST(BodyPublishers.noBody()));
  }

  public SearchResult search(SearchRequest search) {
    return new SearchResult(post("/search", search.body));
  }

  /**
   * Runs searches and reranks together, so that a page wanted twice is read once. Results keep
   * their order.
   */
  public List<SearchResult> searchBatch(List<? extends RankingRequest<?>> searches) {
    ObjectNode body = WireJson.of("searches", WireJson.array(searches));
    return WireJson.list(post("/search/batch", body).path("results"), SearchResult::new);
  }

  /** Scores another system's candidates exactly. */
  public SearchResult rerank(RerankRequest rerank) {
    return new SearchResult(post("/rerank", rerank.body));
  }

  /** The records that exist among these ids: whole, unless parts are named. */
  public List<StoredRecord> get(Collection<String> ids, Include... parts) {
    Include[] wanted = parts.length == 0 ? Include.values() : parts;
    ObjectNode body = WireJson.including(WireJson.of("ids", ids), wanted);
    return WireJson.list(post("/get", body).path("records"), StoredRecord::new);
  }

  /** One page of records. A pass during writes gives each unchanged record exactly once. */
  public RecordPage list(ListRequest page) {
    return new RecordPage(post("/list", page.body));
  }

  /** The records of this page and all later ones, which are fetched as the stream is consumed. */
  public Stream<StoredRecord> listAll(ListRequest first) {
    return Stream.iterate(
            Optional.of(list(first)),
            Optional::isPresent,
            page -> page.flatMap(RecordPage::next).map(next -> list(first.after(next))))
        .flatMap(page -> page.orElseThrow().records().stream());
  }

  /** The values of a metadata key, commonest first. */
  public List<FacetValue> facet(FacetRequest facet) {
    return WireJson.list(
        post("/facet", facet.body).path("values"), each -> WireJson.read(each, FacetValue.class));
  }

  public long count() {
    return post("/count", WireJson.object()).path("count").asLong(0);
  }

  public long count(Filter filter) {
    return post("/count", WireJson.of("filter", filter.body)).path("count").asLong(0);
  }

  /** Deletes records by id, and returns how many there were. */
  public long delete(Collection<String> ids) {
    return deleteMatching(WireJson.of("ids", ids));
  }

  /** Deletes the records that match, and returns how many there were. */
  public long delete(Filter filter) {
    return deleteMatching(WireJson.of("filter", filter.body));
  }

  /** Deletes every record but keeps the collection, and returns how many there were. */
  public long deleteAll() {
    return deleteMatching(WireJson.of("all", true));
  }

  public TuneResult tune(TuneRequest tune) {
    return WireJson.read(postUntimed("/tune", tune.body), TuneResult.class);
  }

  /** Merges segments and drops deleted records' bytes, returning when that is done. */
  public CollectionInfo compact() {
    return WireJson.read(
        transport.json(transport.untimed(path + "/compact").POST(BodyPublishers.noBody())),
        CollectionInfo.class);
  }

  /** Verifies every checksum of the collection's files, while it serves. */
  public CheckResult check() {
    return WireJson.read(postUntimed("/check", WireJson.object()), CheckResult.class);
  }

  /** Checks, and rebuilds what is damaged from what is intact. That may lose damaged records. */
  public CheckResult repair() {
    return WireJson.read(postUntimed("/check", WireJson.of("repair", true)), CheckResult.class);
  }

  /** Every record, as NDJSON that {@link #bulk(InputStream, Refresh)} takes back. Close it. */
  public InputStream export() {
    return export(WireJson.object());
  }

  /** As {@link #export()}, for the records that match. */
  public InputStream export(Filter filter) {
    return export(filter, VectorFormat.ARRAY);
  }

  /** As {@link #export(Filter)}, with a choice of how vectors are spelled. */
  public InputStream export(Filter filter, VectorFormat format) {
    return export(WireJson.of("filter", filter.body).put("vector_format", WireJson.name(format)));
  }

  private InputStream export(JsonNode body) {
    return transport.stream(Transport.withBody(transport.untimed(path + "/export"), "POST", body));
  }

  /** Every record, parsed as it arrives. Close it. A broken connection fails the traversal. */
  public Stream<StoredRecord> records() {
    InputStream export = export(WireJson.of("vector_format", "base64"));
    BufferedReader lines = new BufferedReader(new InputStreamReader(export, UTF_8));
    TokenSplitter tokens = new TokenSplitter();
    return lines
        .lines()
        .filter(line -> !line.isBlank())
        .map(line -> new StoredRecord(tokens.split(WireJson.parseStrictly(line))))
        .onClose(
            () -> {
              try {
                lines.close();
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  /** A consistent tar of the collection, taken while it serves. Close it. */
  public InputStream snapshot() {
    return transport.stream(transport.untimed(path + "/snapshot"));
  }

  /**
   * Creates this collection, which must not exist, from a snapshot. The stream is left open.
   *
   * @throws UncheckedIOException if reading the stream fails
   */
  public CollectionInfo restore(InputStream snapshot) {
    return WireJson.read(
        upload("PUT", "/snapshot", "application/x-tar", snapshot), CollectionInfo.class);
  }

  private long deleteMatching(JsonNode body) {
    return postUntimed("/delete", body).path("deleted").asLong(0);
  }

  private JsonNode postUntimed(String route, JsonNode body) {
    return transport.json(transport.untimed(path + route), "POST", body);
  }

  private JsonNode post(String route, JsonNode body) {
    return new TokenSplitter().split(transport.json(transport.timed(path + route), "POST", body));
  }

  private JsonNode upload(String method, String route, String type, InputStream source) {
    // Without "Expect", a refusal that comes before the body is read would show as a broken pipe.
    HttpRequest.Builder request =
        transport.untimed(path + route).header("Content-Type", type).expectContinue(true);
    return Upload.send(
        source, (BodyPublisher body) -> transport.json(request.method(method, body)));
  }

  /**
   * Cuts the token vectors of one reply into rows. They come as one string, which does not say how
   * long a row is, so the collection is asked when the first is met.
   */
  private final class TokenSplitter {
    private int dimensions;

    /** Changes a record, or the records of a reply, in place. Returns its argument. */
    JsonNode split(JsonNode node) {
      node.path("results").forEach(this::split);
      node.path("records").forEach(this::split);
      node.path("hits").forEach(this::split);
      if (node.path("token_vectors").isString()) {
        float[] values = WireJson.vector(node.path("token_vectors").asString());
        dimensions = dimensions > 0 ? dimensions : info().tokenDimensions();
        if (dimensions == 0 || values.length % dimensions != 0) {
          throw new IllegalStateException(
              "collection '" + name + "' was replaced while it was read; try again");
        }
        ArrayNode rows = node.asObject().putArray("token_vectors");
        for (int at = 0; at < values.length; at += dimensions) {
          rows.add(WireJson.base64(Arrays.copyOfRange(values, at, at + dimensions)));
        }
      }
      return node;
    }
  }
}
