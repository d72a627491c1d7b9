package dev.winnow.langchain4j;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.EmbeddingSearchResult;
import dev.langchain4j.store.embedding.EmbeddingStore;
import dev.langchain4j.store.embedding.RelevanceScore;
import dev.langchain4j.store.embedding.filter.Filter;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.Hit;
import dev.winnow.client.Include;
import dev.winnow.client.ListRequest;
import dev.winnow.client.Metric;
import dev.winnow.client.ProblemException;
import dev.winnow.client.RankingRequest;
import dev.winnow.client.RerankRequest;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.Write;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A LangChain4j store over one cosine collection, which the first write creates if need be.
 * Thread-safe. It borrows the client: close that when the store is no longer used.
 *
 * <p>Every write is on disk and searchable when its call returns. Failures are thrown as {@link
 * dev.winnow.client.WinnowException}.
 */
public final class WinnowEmbeddingStore implements EmbeddingStore<TextSegment> {
  /** The most hits that a server returns for one search. */
  private static final int MAX_HITS = 10_000;

  /** Far more than rounding can account for. */
  private static final double COSINE_TOLERANCE = 0.01;

  private static final int WIDENING = 8;
  private static final int SCAN_BATCH = 1_000;
  private static final Include[] EVERYTHING = {Include.VECTOR, Include.TEXT, Include.METADATA};

  private final CollectionClient collection;
  private final int maxHits;
  private final boolean hybrid;
  private volatile boolean knowsMetric;

  public WinnowEmbeddingStore(CollectionClient collection) {
    this(collection, MAX_HITS);
  }

  /** For tests, which reach the limit without ten thousand records. */
  WinnowEmbeddingStore(CollectionClient collection, int maxHits) {
    this(collection, maxHits, false);
  }

  private WinnowEmbeddingStore(CollectionClient collection, int maxHits, boolean hybrid) {
    this.hybrid = hybrid;
    this.collection = collection;
    this.maxHits = maxHits;
  }

  /**
   * The same store, which also ranks by the words of a request that has a query. Such a match's
   * score is the fused one: about 0 for an unrelated record, and 1 for a perfect one.
   */
  public WinnowEmbeddingStore hybrid() {
    return new WinnowEmbeddingStore(collection, maxHits, true);
  }

  @Override
  public String add(Embedding embedding) {
    return addAll(List.of(embedding)).getFirst();
  }

  @Override
  public void add(String id, Embedding embedding) {
    addAll(List.of(id), List.of(embedding), null);
  }

  @Override
  public String add(Embedding embedding, @Nullable TextSegment segment) {
    List<String> ids = generateIds(1);
    addAll(ids, List.of(embedding), segment == null ? null : List.of(segment));
    return ids.getFirst();
  }

  @Override
  public List<String> addAll(List<Embedding> embeddings) {
    List<String> ids = generateIds(embeddings.size());
    addAll(ids, embeddings, null);
    return ids;
  }

  @Override
  public void addAll(
      List<String> ids, List<Embedding> embeddings, @Nullable List<TextSegment> segments) {
    List<Write> upserts = upserts(ids, embeddings, segments);
    if (!upserts.isEmpty()) {
      collection.bulk(upserts);
    }
  }

  /**
   * Removes the records that match and adds these, as one step for searches and crashes alike. Use
   * it to re-index a document.
   *
   * @return the new records' ids
   * @throws IllegalArgumentException if the server cannot apply the filter whole
   */
  public List<String> replaceAll(
      Filter filter, List<Embedding> embeddings, List<TextSegment> segments) {
    SplitFilter split = new SplitFilter(filter);
    if (split.hasLocalPart()) {
      throw new IllegalArgumentException(
          "to replace in one step, filter by equality, isIn and numeric ranges only, not: "
              + filter);
    }
    List<String> ids = generateIds(embeddings.size());
    collection.replace(split.remote().orElseThrow(), upserts(ids, embeddings, segments));
    return ids;
  }

  @Override
  public void removeAll(@Nullable Collection<String> ids) {
    // As a bulk, which unlike a delete takes any number of ids.
    if (ids != null && !ids.isEmpty()) {
      unlessMissing(() -> collection.bulk(() -> ids.stream().map(Write::delete).iterator()));
    }
  }

  /** A filter that the server cannot apply whole is checked here, and is not atomic. */
  @Override
  public void removeAll(@Nullable Filter filter) {
    if (filter == null) {
      throw new IllegalArgumentException("filter cannot be null");
    }
    SplitFilter split = new SplitFilter(filter);
    unlessMissing(
        () -> {
          if (!split.hasLocalPart()) {
            collection.delete(split.remote().orElseThrow());
            return;
          }
          removeAll(matching(split, Include.METADATA).map(StoredRecord::id).toList());
        });
  }

  @Override
  public void removeAll() {
    unlessMissing(collection::deleteAll);
  }

  @Override
  public EmbeddingSearchResult<TextSegment> search(EmbeddingSearchRequest request) {
    List<EmbeddingMatch<TextSegment>> matches = new ArrayList<>();
    unlessMissing(() -> matches.addAll(nearest(request)));
    matches.removeIf(match -> match.score() < request.minScore());
    return new EmbeddingSearchResult<>(matches);
  }

  private List<EmbeddingMatch<TextSegment>> nearest(EmbeddingSearchRequest request) {
    requireCosineMetric();
    SplitFilter filter = new SplitFilter(request.filter());
    SearchRequest unfiltered =
        withWords(SearchRequest.near(request.queryEmbedding().vector()), request);
    SearchRequest search = filter.remote().map(unfiltered::filter).orElse(unfiltered);
    int wanted = request.maxResults();
    if (!filter.hasLocalPart() && wanted <= maxHits) {
      return matches(request, collection.search(search.k(wanted).include(EVERYTHING)).hits());
    }
    // Ask for ever more hits, until enough of them pass or no further one could count.
    for (int k = wanted; ; ) {
      k = (int) Math.min(maxHits, (long) k * WIDENING);
      List<Hit> hits = collection.search(search.k(k).include(Include.METADATA)).hits();
      List<String> ids =
          hits.stream().filter(filter::passesLocalPart).limit(wanted).map(Hit::id).toList();
      if (ids.size() == wanted
          || hits.size() < k
          || relevance(request, hits.getLast()) < request.minScore()) {
        return ids.isEmpty() ? List.of() : best(request, ids);
      }
      if (k == maxHits) {
        return scan(request, filter);
      }
    }
  }

  /** The last resort: slow, but never short. */
  private List<EmbeddingMatch<TextSegment>> scan(
      EmbeddingSearchRequest request, SplitFilter filter) {
    Comparator<EmbeddingMatch<TextSegment>> byScore = Comparator.comparing(EmbeddingMatch::score);
    PriorityQueue<EmbeddingMatch<TextSegment>> best = new PriorityQueue<>(byScore);
    matching(filter, Include.METADATA)
        .map(StoredRecord::id)
        .gather(Gatherers.windowFixed(Math.min(maxHits, SCAN_BATCH)))
        .flatMap(ids -> best(request, ids).stream())
        .forEach(
            match -> {
              best.add(match);
              if (best.size() > request.maxResults()) {
                best.remove();
              }
            });
    return best.stream().sorted(Collections.reverseOrder(byScore)).toList();
  }

  /** The best of some records, whole. */
  private List<EmbeddingMatch<TextSegment>> best(EmbeddingSearchRequest request, List<String> ids) {
    RerankRequest rerank =
        RerankRequest.of(request.queryEmbedding().vector(), ids)
            .k(Math.min(request.maxResults(), ids.size()))
            .include(EVERYTHING);
    return matches(request, collection.rerank(withWords(rerank, request)).hits());
  }

  private <R extends RankingRequest<R>> R withWords(R ranking, EmbeddingSearchRequest request) {
    return isHybrid(request) ? ranking.text(request.query()) : ranking;
  }

  private boolean isHybrid(EmbeddingSearchRequest request) {
    return hybrid && request.query() != null && !request.query().isBlank();
  }

  /**
   * Pages through the records that the server's part of the filter lets by, and checks the rest.
   */
  private Stream<StoredRecord> matching(SplitFilter filter, Include... parts) {
    ListRequest pages = filter.remote().map(ListRequest::matching).orElseGet(ListRequest::all);
    return collection.listAll(pages.include(parts)).filter(filter::passesLocalPart);
  }

  /** A collection that does not exist is an empty store. The warning shows up a misspelt name. */
  private static void unlessMissing(Runnable call) {
    try {
      call.run();
    } catch (ProblemException e) {
      if (!e.code().equals("not_found")) {
        throw e;
      }
      System.getLogger(WinnowEmbeddingStore.class.getName())
          .log(System.Logger.Level.WARNING, "the store is taken to be empty: " + e.detail());
    }
  }

  /** A view that encodes each record as it is sent, so that a large load is not held twice. */
  private static List<Write> upserts(
      List<String> ids, List<Embedding> embeddings, @Nullable List<TextSegment> segments) {
    if (ids.size() != embeddings.size() || (segments != null && segments.size() != ids.size())) {
      throw new IllegalArgumentException(
          "ids, embeddings and segments must be equally many, but were "
              + ids.size()
              + ", "
              + embeddings.size()
              + " and "
              + (segments == null ? "none" : segments.size()));
    }
    return new AbstractList<>() {
      @Override
      public Write get(int i) {
        return upsert(ids.get(i), embeddings.get(i), segments == null ? null : segments.get(i));
      }

      @Override
      public int size() {
        return ids.size();
      }
    };
  }

  private static Write upsert(String id, Embedding embedding, @Nullable TextSegment segment) {
    Write write = Write.upsert(id, embedding.vector());
    return segment == null
        ? write
        : write.text(segment.text()).metadata(MetadataCodec.encode(segment.metadata()));
  }

  private List<EmbeddingMatch<TextSegment>> matches(
      EmbeddingSearchRequest request, List<Hit> hits) {
    requireCosineScores(request.queryEmbedding().vector(), hits);
    return hits.stream().map(hit -> match(hit, relevance(request, hit))).toList();
  }

  private static EmbeddingMatch<TextSegment> match(StoredRecord record, double relevance) {
    TextSegment segment =
        record
            .text()
            .filter(text -> !text.isBlank())
            .map(text -> TextSegment.from(text, MetadataCodec.decode(record.metadata())))
            .orElse(null);
    Embedding embedding = Embedding.from(record.vector().orElseThrow());
    return new EmbeddingMatch<>(relevance, record.id(), embedding, segment);
  }

  /** Clamped, since a rounded cosine just below -1 would fail the default minimum score of 0. */
  private double relevance(EmbeddingSearchRequest request, Hit hit) {
    return isHybrid(request)
        ? Math.clamp(hit.score(), 0, 1)
        : RelevanceScore.fromCosineSimilarity(Math.clamp(hit.score(), -1, 1));
  }

  /** Refuses a collection whose scores are not the cosines that LangChain4j expects. */
  private void requireCosineMetric() {
    if (!knowsMetric && collection.info().metric() != Metric.COSINE) {
      throw notCosine("is " + collection.info().metric());
    }
    knowsMetric = true;
  }

  /** Judges by a hit, with its vector, since an alias may have been switched since the asking. */
  private void requireCosineScores(float[] query, List<Hit> hits) {
    if (!hits.isEmpty()) {
      float[] found = hits.getFirst().vector().orElseThrow();
      double cosine = dot(query, found) / Math.sqrt(dot(query, query) * dot(found, found));
      double score = hits.getFirst().vectorScore().orElse(hits.getFirst().score());
      if (Math.abs(score - cosine) > COSINE_TOLERANCE) {
        throw notCosine("scores by another metric");
      }
    }
  }

  /** In doubles, so that very short and very long vectors are judged rightly too. */
  private static double dot(float[] a, float[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += (double) a[i] * b[i];
    }
    return sum;
  }

  private IllegalStateException notCosine(String finding) {
    return new IllegalStateException(
        "LangChain4j's scores need a cosine collection, but '"
            + collection.name()
            + "' "
            + finding);
  }
}
