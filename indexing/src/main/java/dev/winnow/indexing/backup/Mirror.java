package dev.winnow.indexing.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.winnow.indexing.backup.BackupState.Commit;
import dev.winnow.indexing.backup.BackupState.Fingerprint;
import dev.winnow.indexing.backup.BackupState.IndexFile;
import dev.winnow.indexing.backup.BackupState.Piece;
import dev.winnow.indexing.backup.BackupState.Saved;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.util.IORunnable;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Makes a data directory like a state of a backup, and fetches only the files that it lacks. They
 * arrive in the staging area, and a collection changes by one rename: that of its new commit, or of
 * its whole directory. For one thread.
 */
final class Mirror {
  private static final Pattern FILE_NAME = Pattern.compile("segments_[0-9a-z]+|_\\w+\\.[0-9a-z]+");

  private final DataDirectory data;
  private final Blobs blobs;
  private final @Nullable Served served;

  /** What each collection is known to have, which spares idle ones a look at their files. */
  private final Map<String, Saved> shown = new HashMap<>();

  private @Nullable Map<String, String> shownAliases;

  /** For an alias and its new collection, the generation of the log that the switch waits for. */
  private final Map<Map.Entry<String, String>, Long> awaited = new HashMap<>();

  /** Takes the catalog that serves the directory, if one does. */
  Mirror(DataDirectory data, ObjectStore store, @Nullable Served served) {
    this.data = data;
    this.blobs = new Blobs(store);
    this.served = served;
  }

  /**
   * Takes up a state's commits, settings and aliases. A collection that fails holds up no other,
   * only the aliases and the drops, since those may count on it.
   */
  void show(BackupState state) throws IOException {
    IOUtils.applyToAll(
        state.collections().entrySet(), named -> show(named.getKey(), named.getValue()));
    Map<String, String> aliases = aliasesToShow(state);
    if (!aliases.equals(shownAliases)) {
      showAliases(aliases);
      shownAliases = aliases;
    }
    for (String name : served == null ? data.names() : served.names()) {
      if (!state.collections().containsKey(name) && !aliases.containsValue(name)) {
        shown.remove(name);
        replace(name, () -> data.remove(name));
      }
    }
  }

  /**
   * A follower shows commits, so an alias stays on its old collection until the new one has
   * committed what it held at the switch. It would otherwise answer from a collection that is
   * partly loaded.
   */
  private Map<String, String> aliasesToShow(BackupState state) {
    Map<String, String> aliases = new TreeMap<>(state.aliases());
    awaited.keySet().retainAll(state.aliases().entrySet());
    Map<String, String> before = served == null ? Map.of() : served.aliases();
    state
        .aliases()
        .forEach(
            (alias, name) -> {
              String old = before.getOrDefault(alias, name);
              Saved saved = state.collections().get(name);
              if (!old.equals(name) && saved != null && !saved.log().isEmpty()) {
                long needed =
                    awaited.computeIfAbsent(
                        Map.entry(alias, name), _ -> saved.log().getLast().generation());
                if (saved.commit().generation() <= needed) {
                  aliases.put(alias, old);
                }
              }
            });
    return aliases;
  }

  /** Completes the state that was just shown. The collections must not be open. */
  void addLogs(BackupState state) throws IOException {
    for (Map.Entry<String, Saved> named : state.collections().entrySet()) {
      if (!named.getValue().log().isEmpty()) {
        writeLog(data.collection(named.getKey()), named.getValue());
      }
    }
  }

  /** Adds one collection with its log, under a name that must be free. */
  void add(String name, Saved saved) throws IOException {
    DataDirectory.checkName(name);
    if (data.names().contains(name) || Files.exists(data.alias(name))) {
      throw new StoreException.Conflict(
          "the data directory has a "
              + name
              + " already; delete it first, or choose another directory");
    }
    CollectionFiles draft = data.draft();
    try {
      fetch(saved.commit(), Set.of(), draft);
      complete(draft, saved);
      writeLog(draft, saved);
      data.install(draft, name);
    } finally {
      data.abandon(draft);
    }
  }

  private void show(String name, Saved saved) throws IOException {
    Saved known = shown.remove(name);
    if (known == null
        || !known.commit().equals(saved.commit())
        || !known.settings().equals(saved.settings())) {
      DataDirectory.checkName(name);
      CollectionFiles draft = data.draft();
      try {
        update(name, saved, draft);
      } finally {
        data.abandon(draft);
      }
    }
    shown.put(name, saved);
  }

  private void update(String name, Saved saved, CollectionFiles draft) throws IOException {
    CollectionFiles files = data.collection(name);
    Set<Fingerprint> present = new HashSet<>();
    if (Files.isDirectory(files.index())) {
      for (Path file : DurableFiles.list(files.index())) {
        present.add(Fingerprint.of(file));
      }
    }
    List<Fingerprint> wanted = saved.commit().files().stream().map(IndexFile::is).toList();
    List<String> fetched = fetch(saved.commit(), present, draft);
    if (continues(files, present, wanted, saved)) {
      for (String file : fetched) {
        DurableFiles.rename(draft.index().resolve(file), files.index().resolve(file));
      }
      complete(files, saved);
      if (served != null) {
        served.advance(name);
      }
      wanted.forEach(present::remove);
      // Views that are in use keep their mappings of these.
      IOUtils.applyToAll(present, old -> data.pacer().delete(files.index().resolve(old.name())));
    } else {
      for (Fingerprint file : wanted) {
        if (present.contains(file)) {
          Files.createLink(draft.index().resolve(file.name()), files.index().resolve(file.name()));
        }
      }
      complete(draft, saved);
      replace(
          name,
          () -> {
            data.remove(name);
            data.install(draft, name);
          });
    }
  }

  /** Whether a commit can join the files that are there. After a drop or a repair it may not. */
  private static boolean continues(
      CollectionFiles files, Set<Fingerprint> present, List<Fingerprint> wanted, Saved saved) {
    Set<String> taken = present.stream().map(Fingerprint::name).collect(Collectors.toSet());
    if (present.isEmpty()
        || wanted.stream().anyMatch(file -> taken.contains(file.name()) && !present.contains(file))
        || commitGeneration(present) > commitGeneration(wanted)) {
      return false;
    }
    try {
      CollectionSpec next =
          Manifest.decode(saved.settings().getBytes(UTF_8), "the backup").settings();
      return files.readManifest().settings().withRecall(next.recall()).equals(next);
    } catch (IOException e) {
      return false; // Replacing the directory mends that.
    }
  }

  private static long commitGeneration(Collection<Fingerprint> files) {
    return SegmentInfos.getLastCommitGeneration(
        files.stream().map(Fingerprint::name).toArray(String[]::new));
  }

  /** Downloads and syncs the files that are not present. Returns their names, the commit's last. */
  private List<String> fetch(Commit commit, Set<Fingerprint> present, CollectionFiles draft)
      throws IOException {
    List<String> names = new ArrayList<>();
    DurableFiles.createDirectories(draft.index());
    for (IndexFile file : commit.files()) {
      String name = file.is().name();
      if (!FILE_NAME.matcher(name).matches()) {
        throw new CorruptIndexException("a name is not that of an index file", file.blob());
      } else if (!present.contains(file.is())) {
        try (FileChannel out = FileChannel.open(draft.index().resolve(name), CREATE_NEW, WRITE)) {
          blobs.download(file, bytes -> data.pacer().append(out, ByteBuffer.wrap(bytes)));
          out.force(true);
        }
        names.add(name);
      }
    }
    names.sort(Comparator.comparing(name -> name.startsWith(IndexFileNames.SEGMENTS)));
    return names;
  }

  /** Gives an index its settings and an empty log. */
  private static void complete(CollectionFiles files, Saved saved) throws IOException {
    DurableFiles.syncDirectory(files.index());
    long generation = saved.commit().generation();
    if (!WriteAheadLog.isEmpty(files.log(), generation)) {
      WriteAheadLog.reset(files.log(), generation);
    }
    byte[] settings = saved.settings().getBytes(UTF_8);
    if (Files.notExists(files.manifest())
        || !Arrays.equals(settings, Files.readAllBytes(files.manifest()))) {
      DurableFiles.replace(files.manifest(), ByteBuffer.wrap(settings));
    }
  }

  private void writeLog(CollectionFiles files, Saved saved) throws IOException {
    long first = saved.commit().generation();
    long last = saved.log().isEmpty() ? first : saved.log().getLast().generation();
    Map<Long, List<Piece>> generations =
        saved.log().stream().collect(Collectors.groupingBy(Piece::generation));
    for (long generation = first + 1; generation <= last; generation++) {
      WriteAheadLog.create(files.log(), generation);
    }
    Map<Long, Long> lengths = new HashMap<>();
    for (List<Piece> pieces : generations.values()) {
      Piece end = pieces.getLast();
      try (FileChannel out =
          FileChannel.open(WriteAheadLog.file(files.log(), end.generation()), WRITE)) {
        blobs.download(pieces, bytes -> data.pacer().append(out, bytes));
        out.force(false);
      }
      lengths.put(end.generation(), end.position() + end.length());
    }
    // Opening the log would take a bad frame here for a write that a crash cut short.
    if (!WriteAheadLog.verify(files.log(), first).entrySet().containsAll(lengths.entrySet())) {
      throw new CorruptIndexException("the log in the backup is not whole", files.log().toString());
    }
  }

  private void showAliases(Map<String, String> aliases) throws IOException {
    Set<String> names = new TreeSet<>(data.aliasNames());
    names.addAll(aliases.keySet());
    for (String alias : names) {
      DataDirectory.checkName(alias);
      String collection = aliases.get(alias);
      if (collection == null) {
        data.removeAlias(alias);
      } else if (shownAliases == null || !collection.equals(shownAliases.get(alias))) {
        data.writeAlias(alias, collection);
      }
      if (served != null) {
        served.reloadAlias(alias);
      }
    }
  }

  private void replace(String name, IORunnable change) throws IOException {
    if (served == null) {
      change.run();
    } else {
      served.replace(name, change);
    }
  }
}
