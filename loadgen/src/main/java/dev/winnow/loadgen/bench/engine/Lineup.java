package dev.winnow.loadgen.bench.engine;

import dev.winnow.loadgen.bench.IndexKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;

/** Turns the names of engines into the kinds of index that they need. */
public final class Lineup {
  private static final String ALL_POLICIES = "policies";

  private Lineup() {}

  /** For each kind, its engines; both in the order asked for. */
  public static Map<IndexKind, List<String>> of(List<String> names, Set<String> rebuild) {
    WinnowKind winnow = new WinnowKind();
    List<IndexKind> kinds = new ArrayList<>(List.of(winnow, new LuceneKind()));
    ServiceLoader.load(IndexKind.class).forEach(kinds::add);
    List<String> engines =
        names.stream()
            .flatMap(
                name -> (name.equals(ALL_POLICIES) ? winnow.engines() : List.of(name)).stream())
            .distinct()
            .toList();
    Map<IndexKind, List<String>> lineup = new LinkedHashMap<>();
    for (String engine : engines) {
      IndexKind kind =
          kinds.stream()
              .filter(k -> k.engines().contains(engine))
              .findFirst()
              .orElseThrow(() -> unknown(engine, kinds));
      lineup.computeIfAbsent(kind, _ -> new ArrayList<>()).add(engine);
    }
    List<String> used = lineup.keySet().stream().map(IndexKind::name).toList();
    for (String name : rebuild) {
      if (!used.contains(name)) {
        throw new IllegalArgumentException(
            "--rebuild names %s, but the indexes of this run are %s"
                .formatted(name, String.join(", ", used)));
      }
    }
    return lineup;
  }

  private static IllegalArgumentException unknown(String engine, List<IndexKind> kinds) {
    if (engine.startsWith("jvector")) {
      return new IllegalArgumentException(
          "the jvector engine is not in the distribution; docs/bench.md says how to build it");
    }
    List<String> known = kinds.stream().flatMap(kind -> kind.engines().stream()).toList();
    return new IllegalArgumentException(
        "--engines has no %s; choose from %s or %s"
            .formatted(engine, String.join(", ", known), ALL_POLICIES));
  }
}
