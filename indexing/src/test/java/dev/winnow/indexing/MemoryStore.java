package dev.winnow.indexing;

import dev.winnow.indexing.backup.ObjectStore;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** An object store in RAM, whose calls a test can watch and fail. */
final class MemoryStore implements ObjectStore {
  /** Hears of each call twice: before its effect and after it. Throwing fails the call. */
  interface Watcher {
    void see(String verb, String key, boolean done) throws IOException;
  }

  final ConcurrentSkipListMap<String, byte[]> objects;
  final AtomicLong bytesPut = new AtomicLong();
  final AtomicLong bytesGot = new AtomicLong();
  volatile Watcher watcher = (_, _, _) -> {};

  MemoryStore() {
    this(new ConcurrentSkipListMap<>());
  }

  private MemoryStore(ConcurrentSkipListMap<String, byte[]> objects) {
    this.objects = objects;
  }

  /** The same objects as another server reaches them. */
  MemoryStore connect() {
    return new MemoryStore(objects);
  }

  /** The objects as they are now. */
  MemoryStore copy() {
    synchronized (objects) {
      return new MemoryStore(objects.clone());
    }
  }

  void setAway(boolean away) {
    watcher =
        (_, _, _) -> {
          if (away) {
            throw new IOException("the store is away");
          }
        };
  }

  private <T> T call(String verb, String key, Supplier<T> effect) throws IOException {
    watcher.see(verb, key, false);
    T result;
    synchronized (objects) {
      result = effect.get();
    }
    watcher.see(verb, key, true);
    return result;
  }

  @Override
  public void prepare(List<String> folders) {}

  @Override
  public void put(String key, byte[] content) throws IOException {
    call("put", key, () -> objects.put(key, content));
    bytesPut.addAndGet(content.length);
  }

  @Override
  public boolean create(String key, byte[] content) throws IOException {
    bytesPut.addAndGet(content.length);
    return call("create", key, () -> objects.putIfAbsent(key, content) == null);
  }

  @Override
  public byte[] get(String key) throws IOException {
    byte[] content = call("get", key, () -> objects.get(key));
    bytesGot.addAndGet(content == null ? 0 : content.length);
    return content;
  }

  @Override
  public boolean exists(String key) throws IOException {
    return call("exists", key, () -> objects.containsKey(key));
  }

  @Override
  public List<String> list(String folder, String after, String before) throws IOException {
    return call(
        "list",
        folder,
        () ->
            objects.tailMap(folder + "/" + after, false).keySet().stream()
                .takeWhile(key -> key.compareTo(folder + "/" + before) < 0)
                .map(key -> key.substring(folder.length() + 1))
                .toList());
  }

  @Override
  public void delete(String key) throws IOException {
    call("delete", key, () -> objects.remove(key));
  }

  @Override
  public void close() {}
}
