package dev.winnow.cli.benchmark;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.loader.rows.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.util.VectorUtil;
import tools.jackson.databind.json.JsonMapper;

/** One row of the filters table: the condition that each query is to be searched under. */
record FilterCase(String name, Function<float[], Condition> conditionFor) {
  /** The same condition for each engine and for brute force. Lucene's is null for no filter. */
  record Condition(String name, RecordFilter winnow, Query lucene, BitSet rows) {
    static Condition of(String name, Object json, Query lucene, BitSet rows) {
      return new Condition(
          name, RecordFilter.parse(JsonMapper.shared().valueToTree(json)), lucene, rows);
    }
  }

  /** No filter comes first. */
  static List<FilterCase> all(List<Row> rows) {
    int n = rows.size();
    List<FilterCase> cases = new ArrayList<>();
    cases.add(fixed(new Condition("no filter", RecordFilter.ALL, null, firstRows(n))));
    // Rows are in random order, so these pass records all over the space.
    for (double share : new double[] {0.0001, 0.01, 0.1, 0.7}) {
      int end = (int) Math.ceil(share * n);
      Object json = Map.of("row", Map.of("$lt", end));
      Query range = IntPoint.newRangeQuery("row", 0, end - 1);
      cases.add(fixed(Condition.of("row < " + end, json, range, firstRows(end))));
    }
    List<Condition> categories = byValue(rows, "category");
    cases.add(fixed(closestInSize(categories, 0.01 * n)));
    cases.add(fixed(closestInSize(categories, 0.1 * n)));
    cases.add(fixed(closestInSize(byValue(rows, "pos"), 0.7 * n)));
    cases.add(farthest("farthest category >= 0.5%", categories, 0.005 * n, rows));
    cases.add(farthest("farthest category >= 6%", categories, 0.06 * n, rows));
    return cases;
  }

  private static FilterCase fixed(Condition condition) {
    return new FilterCase(condition.name(), _ -> condition);
  }

  private static BitSet firstRows(int count) {
    BitSet rows = new BitSet();
    rows.set(0, count);
    return rows;
  }

  private static List<Condition> byValue(List<Row> rows, String key) {
    Map<String, BitSet> members = new TreeMap<>();
    for (int i = 0; i < rows.size(); i++) {
      members.computeIfAbsent((String) rows.get(i).metadata().get(key), _ -> new BitSet()).set(i);
    }
    List<Condition> conditions = new ArrayList<>();
    members.forEach(
        (value, set) -> {
          Query term = new TermQuery(new Term(key, value));
          conditions.add(Condition.of(key + " = " + value, Map.of(key, value), term, set));
        });
    return conditions;
  }

  private static Condition closestInSize(List<Condition> conditions, double size) {
    return Collections.min(
        conditions, Comparator.comparingDouble(c -> Math.abs(c.rows().cardinality() - size)));
  }

  /** For each query, the large enough category whose centre is least like it. */
  private static FilterCase farthest(
      String name, List<Condition> categories, double minSize, List<Row> rows) {
    List<Condition> large =
        categories.stream().filter(c -> c.rows().cardinality() >= minSize).toList();
    Map<String, float[]> centres = new HashMap<>();
    for (Condition category : large) {
      float[] sum = new float[rows.getFirst().vector().length];
      category.rows().stream().forEach(row -> VectorUtil.add(sum, rows.get(row).vector()));
      centres.put(category.name(), sum);
    }
    return new FilterCase(
        name,
        query ->
            Collections.min(
                large,
                Comparator.comparingDouble(c -> VectorUtil.cosine(query, centres.get(c.name())))));
  }
}
