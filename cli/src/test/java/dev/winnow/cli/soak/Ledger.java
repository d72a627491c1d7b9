package dev.winnow.cli.soak;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.Write;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one writer has been promised about its own ids. It makes up the writer's batches, and after
 * a crash judges what the server holds. One thread at a time may use it.
 *
 * <p>At most one batch is unanswered. Lines apply in order, so the server must hold the
 * acknowledged records as changed by some prefix of that batch, and nothing else will do. Of a
 * change by filter it must hold all or nothing.
 */
final class Ledger {
  private static final GeneratedVectors VECTORS = new GeneratedVectors(64);
  private static final int IDS = 3_000;

  /** A record's whole content: the upsert that wrote it and the last update to it, by number. */
  record Version(int upsert, int update) {
    float[] vector() {
      return VECTORS.row(upsert);
    }

    String text() {
      return "written by line " + upsert;
    }

    Map<String, Object> metadata() {
      return Map.of("upsert", upsert, "update", update);
    }

    /** The version with this content; fails if no write could have given it. */
    static Version of(String id, float[] vector, String text, Map<String, Object> metadata) {
      if (metadata.get("upsert") instanceof Number upsert
          && metadata.get("update") instanceof Number update) {
        Version version = new Version(upsert.intValue(), update.intValue());
        if (Arrays.equals(vector, version.vector())
            && version.text().equals(text)
            && version.metadata().equals(metadata)) {
          return version;
        }
      }
      throw new AssertionError("altered: " + id + " holds " + text + ", " + metadata);
    }
  }

  /** A line, and the version that it leaves its id with; null after a delete. */
  record Line(Write write, Version after) {
    void applyTo(Map<String, Version> records) {
      records.compute(write.id(), (_, _) -> after);
    }
  }

  /** A request to the route {@code replace} or {@code update}, and what it does to each record. */
  record ChangeByFilter(String route, Map<String, Object> body, List<Line> lines) {}

  private final String prefix;
  private final SplittableRandom random;
  private Map<String, Version> acknowledged = new HashMap<>();
  private List<Line> unanswered = List.of();
  private boolean allOrNothing;
  private int lines;
  private long acknowledgedLines;

  Ledger(String prefix, SplittableRandom random) {
    this.prefix = prefix;
    this.random = random;
  }

  /** Holds exported records against the ledgers, which must own them all, and returns them. */
  static Map<String, Version> audit(Stream<StoredRecord> records, List<Ledger> ledgers) {
    Map<String, Version> found = new HashMap<>();
    records.forEach(
        record -> {
          String id = record.id();
          Version version =
              Version.of(
                  id, record.vector().orElseThrow(), record.text().orElse(null), record.metadata());
          Soak.check(ledgers.stream().anyMatch(ledger -> ledger.owns(id)), "phantom: " + id);
          Soak.check(found.put(id, version) == null, "duplicate: " + id);
        });
    for (Ledger ledger : ledgers) {
      ledger.reconcile(
          found.entrySet().stream()
              .filter(entry -> ledger.owns(entry.getKey()))
              .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }
    return found;
  }

  boolean owns(String id) {
    return id.startsWith(prefix);
  }

  long acknowledgedLines() {
    return acknowledgedLines;
  }

  /** Upserts, updates and deletes, which count as unanswered until {@link #acknowledge}. */
  List<Line> nextBatch(int size) {
    Map<String, Version> records = new HashMap<>(acknowledged);
    unanswered = new ArrayList<>();
    allOrNothing = false;
    for (int i = 0; i < size; i++) {
      // A few ids are busy, so that one batch often writes the same id twice.
      String id = prefix + random.nextInt(random.nextInt(5) == 0 ? 10 : IDS);
      Line line = nextLine(id, records.get(id));
      line.applyTo(records);
      unanswered.add(line);
    }
    return unanswered;
  }

  /** A change to about a hundred ids, which counts as unanswered until {@link #acknowledge}. */
  ChangeByFilter nextChangeByFilter() {
    String start = prefix + random.nextInt(10, IDS / 100);
    Map<String, Object> filter = Map.of("$id", Map.of("$prefix", start));
    List<String> matches =
        acknowledged.keySet().stream().filter(id -> id.startsWith(start)).toList();
    unanswered = new ArrayList<>();
    allOrNothing = true;
    if (random.nextBoolean()) {
      int number = ++lines;
      matches.forEach(id -> unanswered.add(update(id, acknowledged.get(id), number)));
      Map<String, Object> body = Map.of("filter", filter, "metadata", Map.of("update", number));
      return new ChangeByFilter("update", body, unanswered);
    }
    matches.forEach(id -> unanswered.add(new Line(Write.delete(id), null)));
    List<Map<String, Object>> records = new ArrayList<>();
    for (int i = random.nextInt(60); i < 100; i++) {
      String id = start + "%02d".formatted(i);
      Line line = upsert(id, ++lines);
      unanswered.add(line);
      Version after = line.after();
      records.add(
          Map.of(
              "id", id,
              "vector", after.vector(),
              "text", after.text(),
              "metadata", after.metadata()));
    }
    return new ChangeByFilter("replace", Map.of("filter", filter, "records", records), unanswered);
  }

  void acknowledge() {
    unanswered.forEach(line -> line.applyTo(acknowledged));
    acknowledgedLines += unanswered.size();
    unanswered = List.of();
  }

  /** Checks the records found under this ledger's ids, which from now on must never be lost. */
  void reconcile(Map<String, Version> found) {
    Map<String, Version> allowed = new HashMap<>(acknowledged);
    int applied = 0;
    for (; !allowed.equals(found); applied++) {
      if (applied == unanswered.size()) {
        throw new AssertionError(differences(found));
      }
      unanswered.get(applied).applyTo(allowed);
    }
    if (allOrNothing && applied > 0) {
      unanswered.subList(applied, unanswered.size()).forEach(line -> line.applyTo(allowed));
      Soak.check(allowed.equals(found), "torn: half of a change by filter to " + prefix);
    }
    acknowledged = allowed;
    unanswered = List.of();
  }

  private Line nextLine(String id, Version before) {
    int number = ++lines;
    int kind = random.nextInt(10);
    if (kind == 0) {
      return new Line(Write.delete(id), null);
    } else if (kind <= 2 && before != null) {
      return update(id, before, number);
    }
    return upsert(id, number);
  }

  private static Line update(String id, Version before, int number) {
    Write update = Write.update(id).metadata(Map.of("update", number));
    return new Line(update, new Version(before.upsert(), number));
  }

  private static Line upsert(String id, int number) {
    Version after = new Version(number, 0);
    return new Line(
        Write.upsert(id, after.vector()).text(after.text()).metadata(after.metadata()), after);
  }

  private String differences(Map<String, Version> found) {
    TreeSet<String> ids = new TreeSet<>(acknowledged.keySet());
    ids.addAll(found.keySet());
    unanswered.forEach(line -> ids.remove(line.write().id()));
    for (String id : ids) {
      Version promised = acknowledged.get(id);
      Version held = found.get(id);
      if (held == null) {
        return "missing: " + id + " was acknowledged as " + promised;
      } else if (promised == null) {
        return "phantom: " + id + " should not exist, but is " + held;
      } else if (!held.equals(promised)) {
        return "stale: " + id + " was acknowledged as " + promised + ", but is " + held;
      }
    }
    return "out of order: no prefix of the unanswered batch gives the records of " + prefix;
  }
}
