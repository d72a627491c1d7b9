package dev.winnow.indexing.backup;

import dev.winnow.indexing.backup.BackupState.Step;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.VersionedFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.lucene.index.CorruptIndexException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/**
 * A backup's history: numbered steps, and now and then the whole state, so that a reader need not
 * start at the first step. Whoever wrote the last step owns the backup.
 *
 * <p>Retention frees old numbers, which a server that slept for long enough could take for the end
 * of the history. But steps are deleted in order. So a step counts, when read or written, only if
 * the one before it is still there afterwards.
 */
final class Journal {
  private static final String STEPS = "steps";
  private static final String STATES = "states";

  /** After every name. */
  private static final String END = "~";

  private static final Pattern STATE_NAME = Pattern.compile("[0-9]{16}-[0-9]{16}");

  private final ObjectStore store;

  Journal(ObjectStore store) {
    this.store = store;
  }

  void prepare() throws IOException {
    store.prepare(List.of(STEPS, STATES, Blobs.FOLDER, Backup.NOTICES));
  }

  /** The last state, which is {@link BackupState#EMPTY} if there is no backup. */
  BackupState latest() throws IOException {
    return at(Long.MAX_VALUE);
  }

  /** The state at a time, which is empty if the backup does not go back so far. */
  BackupState at(long time) throws IOException {
    String name = lastStateAt(time);
    BackupState state = name == null ? BackupState.EMPTY : readState(name);
    List<String> listed = store.list(STEPS, digits(state.number()), END);
    for (Step step = next(state); step != null; step = next(state)) {
      if (step.stamp().time() > time) {
        return state;
      }
      state = state.after(step);
    }
    boolean expired = name == null && !states().isEmpty();
    if (!expired && !listed.isEmpty() && listed.getLast().compareTo(digits(state.number())) > 0) {
      throw new CorruptIndexException(
          "a step is missing", store + " " + stepKey(state.number() + 1));
    }
    return state;
  }

  /** The last state, read from a known one on if retention has not passed that. */
  BackupState catchUp(BackupState known) throws IOException {
    BackupState state = known;
    for (Step step = next(state); step != null; step = next(state)) {
      state = state.after(step);
    }
    return known.number() > 0 && isRetained(known.number()) ? state : latest();
  }

  /** Whether nobody has written a step after this state. */
  boolean isLast(BackupState state) throws IOException {
    return !store.exists(stepKey(state.number() + 1)) && isRetained(state.number());
  }

  /** Writes the next step. Returns false if another server has. It may be repeated. */
  boolean append(Step step) throws IOException {
    String key = stepKey(step.stamp().number());
    byte[] content = encode(step);
    return (store.create(key, content) || Arrays.equals(content, store.get(key)))
        && isRetained(step.stamp().number() - 1);
  }

  /** Refuses a store that lets a step be written twice, since it would allow two owners. */
  void requireConditionalWrites(Step written) throws IOException {
    if (store.create(stepKey(written.stamp().number()), encode(written))) {
      throw new StoreException.Conflict(
          store
              + " ignores If-None-Match, so it cannot keep two servers apart; use a store that has"
              + " conditional writes");
    }
  }

  private boolean isRetained(long number) throws IOException {
    if (number > 0 && store.exists(stepKey(number))) {
      return true;
    }
    boolean passed = !store.list(STATES, digits(number) + END, END).isEmpty();
    if (number > 0 && !passed) {
      throw new NoSuchFileException(store + " " + stepKey(number), null, "the backup is not there");
    }
    return !passed;
  }

  /** Stores a state whole. */
  void summarize(BackupState state) throws IOException {
    store.put(
        STATES + "/" + digits(state.number()) + "-" + digits(state.stamp().time()), encode(state));
  }

  /**
   * Deletes what no state from this time on needs. That follows from the oldest of them alone, so
   * it is safe beside any owner's uploads, and even for a server that is no longer the owner.
   */
  void forgetBefore(long time) throws IOException {
    String name = lastStateAt(time);
    if (name != null) {
      BackupState oldest = readState(name);
      for (String state : store.list(STATES, "", name)) {
        store.delete(STATES + "/" + state);
      }
      for (String step : store.list(STEPS, "", digits(oldest.number()))) {
        store.delete(STEPS + "/" + step);
      }
      new Blobs(store).deleteBefore(oldest.stamp().settled(), oldest.blobs());
    }
  }

  private List<String> states() throws IOException {
    return store.list(STATES, "", END).stream().filter(STATE_NAME.asMatchPredicate()).toList();
  }

  private @Nullable String lastStateAt(long time) throws IOException {
    return states().reversed().stream()
        .filter(name -> Long.parseLong(name.substring(name.indexOf('-') + 1)) <= time)
        .findFirst()
        .orElse(null);
  }

  private BackupState readState(String name) throws IOException {
    String key = STATES + "/" + name;
    byte[] content = store.get(key);
    if (content == null) {
      throw new NoSuchFileException(store + " " + key);
    }
    return decode(content, key, BackupState.class);
  }

  private @Nullable Step next(BackupState state) throws IOException {
    String key = stepKey(state.number() + 1);
    byte[] content = store.get(key);
    if (content == null) {
      return null;
    }
    Step step = decode(content, key, Step.class);
    if (step.stamp().number() != state.number() + 1
        || (state.number() > 0 && !step.stamp().backup().equals(state.stamp().backup()))) {
      throw new CorruptIndexException("the step does not follow the last", store + " " + key);
    }
    return step;
  }

  private static byte[] encode(Record content) {
    return VersionedFile.encode(StoredJson.MAPPER.valueToTree(content));
  }

  private <T> T decode(byte[] content, String key, Class<T> type) throws IOException {
    ObjectNode json = VersionedFile.decode(content, store + " " + key);
    try {
      return StoredJson.MAPPER.treeToValue(json.without("format"), type);
    } catch (JacksonException e) {
      throw new CorruptIndexException("the object is no part of a backup", store + " " + key, e);
    }
  }

  private static String stepKey(long number) {
    return STEPS + "/" + digits(number);
  }

  /** A number as a name that sorts as the number does. */
  static String digits(long number) {
    return String.format(Locale.ROOT, "%016d", number);
  }
}
