package dev.winnow.indexing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import tools.jackson.databind.node.ObjectNode;

/** What a collection should hold, kept in a map. It knows only flat metadata patches. */
final class Model {
  private final Map<String, Change.Upsert> records = new TreeMap<>();

  WriteResult apply(List<? extends Change> writes) {
    int upserted = 0;
    int updated = 0;
    int deleted = 0;
    List<WriteResult.Failure> failures = new ArrayList<>();
    for (int i = 0; i < writes.size(); i++) {
      switch (writes.get(i)) {
        case Change.Upsert upsert -> {
          records.put(upsert.id(), upsert);
          upserted++;
        }
        case Change.Delete delete -> deleted += records.remove(delete.id()) == null ? 0 : 1;
        case Change.Update update -> {
          if (records.computeIfPresent(update.id(), (_, old) -> patched(old, update)) == null) {
            failures.add(new WriteResult.Failure(i, update.id(), ""));
          } else {
            updated++;
          }
        }
      }
    }
    return new WriteResult(upserted, updated, deleted, failures);
  }

  private static Change.Upsert patched(Change.Upsert old, Change.Update update) {
    ObjectNode metadata = old.metadata().deepCopy().setAll((ObjectNode) update.metadata());
    return new Change.Upsert(old.id(), old.vector(), old.text(), metadata.removeNulls());
  }

  List<Change.Upsert> matching(Predicate<Change.Upsert> test) {
    return records.values().stream().filter(test).toList();
  }

  int delete(Predicate<Change.Upsert> test) {
    return apply(matching(test).stream().map(r -> new Change.Delete(r.id())).toList()).deleted();
  }

  int replace(Predicate<Change.Upsert> test, List<Change.Upsert> replacements) {
    int deleted = delete(test);
    apply(replacements);
    return deleted;
  }

  int update(Predicate<Change.Upsert> test, String patch) {
    return apply(matching(test).stream().map(r -> Samples.patch(r.id(), patch)).toList()).updated();
  }

  /** In the form of {@link Samples#contents}. */
  Map<String, String> contents() {
    Map<String, String> lines = new TreeMap<>();
    for (Change.Upsert r : records.values()) {
      String metadata = r.metadata() == null ? null : r.metadata().toString();
      byte[] line =
          ExportFormat.line(new FetchedRecord(r.id(), r.vector(), r.text(), metadata, null));
      lines.put(r.id(), new String(line, UTF_8));
    }
    return lines;
  }
}
