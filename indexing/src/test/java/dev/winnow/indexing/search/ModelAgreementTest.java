package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Random writes, merges, restarts and filters on a real collection, against a map. */
class ModelAgreementTest {
  private static final int DIMENSIONS = 40;
  private static final int IDS = 250;

  private final Map<String, Change.Upsert> model = new TreeMap<>();

  @TempDir Path path;
  private Random random;
  private FilterModel generator;
  private Embeddings embeddings;
  private Metric metric;
  private Catalog catalog;
  private VectorCollection collection;

  @ParameterizedTest
  @CsvSource({"1, COSINE", "2, DOT", "3, EUCLIDEAN"})
  void theCollectionAgreesWithTheModel(long seed, Metric chosen) {
    random = new Random(seed);
    generator = new FilterModel(random);
    embeddings = new Embeddings(seed, DIMENSIONS);
    metric = chosen;
    open();
    int partialMatches = 0;
    for (int step = 0; step < 60; step++) {
      switch (random.nextInt(12)) {
        case 0 -> collection.compact();
        case 1 -> {
          catalog.close();
          open();
        }
        case 2 -> deleteByFilter();
        default -> write();
      }
      collection.refresh();
      checkRecords();
      for (int i = 0; i < 12; i++) {
        int matches = checkSearches(JsonText.tree(generator.filter()));
        partialMatches += matches > 0 && matches < model.size() ? 1 : 0;
      }
    }
    assertThat(partialMatches).as("filters that told records apart").isGreaterThan(300);
  }

  private void open() {
    catalog = Catalog.open(path, CatalogOptions.defaults());
    collection = catalog.getOrCreate("model", new CollectionSpec(DIMENSIONS, metric, 1));
  }

  @AfterEach
  void close() {
    catalog.close();
  }

  private void write() {
    List<Change> writes = new ArrayList<>();
    for (int i = random.nextInt(60); i >= 0; i--) {
      String id = "r" + random.nextInt(IDS);
      Change.Upsert old = model.get(id);
      int kind = random.nextInt(6);
      if (kind == 0) {
        writes.add(new Change.Delete(id));
        model.remove(id);
      } else if (kind == 1 && old != null) {
        ObjectNode patch = JsonText.object(generator.metadata());
        writes.add(new Change.Update(id, null, null, patch));
        model.put(
            id, new Change.Upsert(id, old.vector(), old.text(), patched(old.metadata(), patch)));
      } else {
        String text = random.nextBoolean() ? null : "word" + random.nextInt(3);
        ObjectNode metadata =
            random.nextInt(10) == 0 ? null : JsonText.object(generator.metadata());
        Change.Upsert record = new Change.Upsert(id, embeddings.next(), text, metadata);
        writes.add(record);
        model.put(id, record);
      }
    }
    collection.write(writes);
  }

  private static ObjectNode patched(JsonNode target, JsonNode patch) {
    ObjectNode result =
        target instanceof ObjectNode object ? object.deepCopy() : JsonText.object("{}");
    patch.forEachEntry(
        (key, value) -> {
          if (value.isNull()) {
            result.remove(key);
          } else {
            result.set(key, value.isObject() ? patched(result.get(key), value) : value);
          }
        });
    return result;
  }

  private void deleteByFilter() {
    JsonNode filter = JsonText.tree(generator.filter());
    List<Change.Upsert> doomed = matching(filter);
    try {
      assertThat(collection.delete(RecordFilter.parse(filter)))
          .as("%s", filter)
          .isEqualTo(doomed.size());
      doomed.forEach(record -> model.remove(record.id()));
    } catch (InvalidInputException refusal) {
      // A random filter may be always true, and only such a one may be refused.
      assertThat(refusal).hasMessageContaining("always true");
      assertThat(doomed).as("%s", filter).hasSize(model.size());
    }
  }

  private static JsonNode metadataOf(Change.Upsert record) {
    return record.metadata() == null ? JsonText.object("{}") : record.metadata();
  }

  private List<Change.Upsert> matching(JsonNode filter) {
    return model.values().stream()
        .filter(r -> FilterModel.matches(filter, r.id(), metadataOf(r)))
        .toList();
  }

  private void checkRecords() {
    assertThat(collection.searcher().count(RecordFilter.ALL)).isEqualTo(model.size());
    GetOutcome stored = collection.searcher().get(List.copyOf(model.keySet()), RecordPart.ALL);
    assertThat(stored.missing()).isEmpty();
    for (FetchedRecord record : stored.records()) {
      Change.Upsert expected = model.get(record.id());
      assertThat(record.vector()).isEqualTo(expected.vector());
      assertThat(record.text()).isEqualTo(expected.text());
      JsonNode actual = record.metadata() == null ? JsonText.object("{}") : record.metadata();
      assertThat(actual.equals((a, b) -> FilterModel.same(a, b) ? 0 : 1, metadataOf(expected)))
          .as("%s against %s", actual, expected.metadata())
          .isTrue();
    }
  }

  /** Returns how many records match. */
  private int checkSearches(JsonNode json) {
    RecordFilter filter = RecordFilter.parse(json);
    float[] query = embeddings.next();
    List<Change.Upsert> ranked = new ArrayList<>(matching(json));
    ranked.sort(Comparator.comparingDouble(record -> -metric.score(query, record.vector())));
    int k = 1 + random.nextInt(15);
    assertThat(collection.searcher().count(filter)).as("%s", json).isEqualTo(ranked.size());

    SearchSpec.Builder near = SearchSpec.builder().vector(query).filter(filter).k(k);
    assertThat(ids(near)).hasSize(Math.min(k, ranked.size())).isSubsetOf(idsOf(ranked));
    assertBest(near.oversample((double) IDS), query, ranked);
    assertBest(near.exact(true), query, ranked);

    String key = generator.key();
    List<JsonNode> groups = new ArrayList<>();
    List<Change.Upsert> leaders = new ArrayList<>();
    for (Change.Upsert record : ranked) {
      JsonNode group = FilterModel.groupOf(metadataOf(record), key);
      if (group != null && groups.stream().noneMatch(seen -> FilterModel.same(seen, group))) {
        groups.add(group);
        leaders.add(record);
      }
    }
    assertBest(near.groupBy(key).exact(random.nextBoolean()), query, leaders);

    assertThat(ids(SearchSpec.builder().text("word1").filter(filter).k(IDS)))
        .containsExactlyInAnyOrderElementsOf(
            idsOf(ranked.stream().filter(record -> "word1".equals(record.text())).toList()));
    return ranked.size();
  }

  // Scores are compared instead of ids, since rounding may swap two that are nearly equal.
  private void assertBest(SearchSpec.Builder builder, float[] query, List<Change.Upsert> ranked) {
    SearchSpec request = builder.build();
    List<ScoredRecord> hits = collection.searcher().search(request).hits();
    assertThat(hits).hasSize(Math.min(request.k(), ranked.size()));
    for (int i = 0; i < hits.size(); i++) {
      ScoredRecord hit = hits.get(i);
      assertThat(hit.score())
          .isCloseTo(metric.score(query, ranked.get(i).vector()), within(1e-3f))
          .isCloseTo(metric.score(query, model.get(hit.id()).vector()), within(1e-3f));
    }
  }

  private List<String> ids(SearchSpec.Builder request) {
    return collection.searcher().search(request.build()).hits().stream()
        .map(ScoredRecord::id)
        .toList();
  }

  private static List<String> idsOf(List<Change.Upsert> records) {
    return records.stream().map(Change.Upsert::id).toList();
  }
}
