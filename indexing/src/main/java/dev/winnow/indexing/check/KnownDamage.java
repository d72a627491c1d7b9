package dev.winnow.indexing.check;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.VersionedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The damage that has been found in one collection, by any means. Each file is logged once, and
 * kept in {@code damage.json} until a check no longer finds it. Thread-safe.
 */
public final class KnownDamage {
  private static final Logger LOG = LoggerFactory.getLogger(KnownDamage.class);

  /** Keeps the file within what {@link VersionedFile} reads. A check's reply has every finding. */
  private static final int MAX_FINDINGS = 20;

  final String collection;
  final CollectionFiles files;
  private final Path file;
  private volatile List<Finding> findings = List.of();
  private boolean ended;

  /** Loads what earlier runs found. */
  public KnownDamage(String collection, CollectionFiles files) {
    this.collection = collection;
    this.files = files;
    file = files.root().resolve("damage.json");
    if (Files.exists(file)) {
      findings = read();
      LOG.error("Collection {} is known to be damaged: {}", collection, describe());
    }
  }

  private List<Finding> read() {
    try {
      return VersionedFile.read(file)
          .path("damaged")
          .valueStream()
          .map(entry -> new Finding(entry.path("file").asString(), entry.path("detail").asString()))
          .toList();
    } catch (IOException e) {
      return List.of(new Finding(Finding.INDEX, "the note of earlier damage cannot be read"));
    }
  }

  public List<Finding> findings() {
    return findings;
  }

  /** The findings and the remedy in one line, or null if there are none. */
  public @Nullable String describe() {
    List<Finding> known = findings;
    if (known.isEmpty()) {
      return null;
    }
    return "%s: %s%s; run winnow check -c %s --repair, or restore a snapshot"
        .formatted(
            known.getFirst().file(),
            known.getFirst().detail(),
            known.size() > 1 ? " (and more files)" : "",
            collection);
  }

  /**
   * Refuses a write that the index writer might fail to apply, because it finds the record to
   * replace or delete through a damaged index. It would be acknowledged and stay invisible.
   *
   * @throws StoreException.Damaged if an index that would find them may be damaged
   */
  public void requireSoundIndexes() {
    List<Finding> known = findings;
    // A full list may have had no room for the finding that matters.
    if (known.size() >= MAX_FINDINGS || known.stream().anyMatch(Finding::breaksLookups)) {
      throw new StoreException.Damaged(
          "collection %s is damaged, so it cannot find the records that a write would change. %s"
              .formatted(collection, describe()),
          null);
    }
  }

  /** Remembers a failure if it shows damage, and returns it. */
  public StoreException note(StoreException failure) {
    if (failure instanceof StoreException.Damaged) {
      add(Finding.from(failure));
    }
    return failure;
  }

  synchronized void add(Finding finding) {
    if (!has(finding) && findings.size() < MAX_FINDINGS) {
      set(Stream.concat(findings.stream(), Stream.of(finding)).toList());
    }
  }

  /**
   * Takes a check's result in place of what was known when it began. What others have found since
   * stays, because the check may have passed that file before the damage happened.
   */
  public synchronized void replace(List<Finding> before, List<Finding> found) {
    Map<String, Finding> byFile = new LinkedHashMap<>();
    Stream.concat(found.stream(), findings.stream().filter(known -> !before.contains(known)))
        .forEach(finding -> byFile.putIfAbsent(finding.file(), finding));
    set(byFile.values().stream().limit(MAX_FINDINGS).toList());
  }

  /** Stops updating the file, because the collection is about to be deleted or reopened. */
  public synchronized void end() {
    ended = true;
  }

  private boolean has(Finding finding) {
    return findings.stream().anyMatch(known -> known.file().equals(finding.file()));
  }

  private void set(List<Finding> next) {
    if (ended || next.equals(findings)) {
      return;
    }
    for (Finding finding : next) {
      if (!has(finding)) {
        LOG.error("Collection {} is damaged: {}: {}", collection, finding.file(), finding.detail());
      }
    }
    findings = next;
    try {
      if (next.isEmpty()) {
        Files.deleteIfExists(file);
      } else {
        VersionedFile.write(file, StoredJson.MAPPER.valueToTree(Map.of("damaged", next)));
      }
    } catch (IOException e) {
      LOG.warn("Could not update {}; a restart will not know of this change", file, e);
    }
  }
}
