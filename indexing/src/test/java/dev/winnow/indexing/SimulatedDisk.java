package dev.winnow.indexing;

import dev.winnow.indexing.store.DurableFiles;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.apache.lucene.tests.mockfile.FilterFileChannel;
import org.apache.lucene.tests.mockfile.FilterFileSystemProvider;
import org.apache.lucene.util.IOConsumer;

/**
 * A real directory seen through a file system that knows what has been synced, file by file and
 * directory by directory, and that asks a test before every change. Syncs are only recorded, which
 * also makes it fast.
 */
public final class SimulatedDisk extends FilterFileSystemProvider {
  private static final int SECTOR = 512;

  /**
   * A change that is about to be made. Throwing makes it fail; a failing write is left half done.
   */
  public record Operation(String kind, Path path) {}

  private static final class Node {
    final boolean directory;
    final Map<String, Node> entries = new HashMap<>();
    Map<String, Node> syncedEntries = Map.of();
    byte[] syncedBytes = new byte[0];

    Node(boolean directory) {
      this.directory = directory;
    }
  }

  private final Path realRoot;
  private final Node top;
  private volatile IOConsumer<Operation> before = _ -> {};

  /** Whatever the directory holds already counts as synced. */
  public SimulatedDisk(Path directory) throws IOException {
    super("simulated://", directory.getFileSystem());
    realRoot = Files.createDirectories(directory).toRealPath();
    top = adopt(realRoot);
  }

  private static Node adopt(Path path) throws IOException {
    Node node = new Node(Files.isDirectory(path));
    if (node.directory) {
      for (Path entry : DurableFiles.list(path)) {
        node.entries.put(entry.getFileName().toString(), adopt(entry));
      }
    }
    markSynced(node, path);
    return node;
  }

  private static void markSynced(Node node, Path real) throws IOException {
    if (node.directory) {
      node.syncedEntries = Map.copyOf(node.entries);
    } else {
      node.syncedBytes = Files.readAllBytes(real);
    }
  }

  public Path root() {
    return wrapPath(realRoot);
  }

  public void beforeEach(IOConsumer<Operation> hook) {
    before = hook;
  }

  /** What a power cut leaves when nothing unsynced survives. Directories map to null. */
  public synchronized Image onlySynced() {
    Image image = new Image(new TreeMap<>());
    addSynced(top, "", image);
    return image;
  }

  private static void addSynced(Node directory, String prefix, Image image) {
    directory.syncedEntries.forEach(
        (name, node) -> {
          image.files.put(prefix + name, node.directory ? null : ByteBuffer.wrap(node.syncedBytes));
          addSynced(node, prefix + name + "/", image);
        });
  }

  /** What it leaves when every name survives, and any choice of the unsynced sectors. */
  synchronized Image partlyWritten(Random random) throws IOException {
    Image image = new Image(new TreeMap<>());
    addTorn(top, "", image, random);
    return image;
  }

  private void addTorn(Node directory, String prefix, Image image, Random random)
      throws IOException {
    for (Map.Entry<String, Node> entry : new TreeMap<>(directory.entries).entrySet()) {
      String path = prefix + entry.getKey();
      Node node = entry.getValue();
      image.files.put(
          path,
          node.directory
              ? null
              : tear(node.syncedBytes, Files.readAllBytes(realRoot.resolve(path)), random));
      addTorn(node, path + "/", image, random);
    }
  }

  private static ByteBuffer tear(byte[] synced, byte[] latest, Random random) {
    int shorter = Math.min(synced.length, latest.length);
    int longer = Math.max(synced.length, latest.length);
    byte[] bytes = Arrays.copyOf(synced, random.nextInt(shorter, longer + 1));
    int end = Math.min(bytes.length, latest.length);
    for (int from = 0; from < end; from += SECTOR) {
      if (random.nextInt(3) > 0) {
        System.arraycopy(latest, from, bytes, from, Math.min(SECTOR, end - from));
      }
    }
    return ByteBuffer.wrap(bytes);
  }

  /** The content of a disk, by relative path. */
  public record Image(TreeMap<String, ByteBuffer> files) {
    /** Puts it in a new directory, as if the machine had started again. */
    public SimulatedDisk boot(Path directory) throws IOException {
      Files.createDirectories(directory);
      for (Map.Entry<String, ByteBuffer> file : files.entrySet()) {
        Path path = directory.resolve(file.getKey());
        if (file.getValue() == null) {
          Files.createDirectories(path);
        } else {
          byte[] bytes = new byte[file.getValue().remaining()];
          file.getValue().get(0, bytes);
          Files.write(path, bytes);
        }
      }
      return new SimulatedDisk(directory);
    }
  }

  private Node node(Path path) {
    Node node = top;
    Path real = toDelegate(path);
    for (int i = realRoot.getNameCount(); i < real.getNameCount() && node != null; i++) {
      node = node.entries.get(real.getName(i).toString());
    }
    return node;
  }

  private Node register(Path path, boolean directory) {
    Node known = node(path);
    return known != null
        ? known
        : node(path.getParent())
            .entries
            .computeIfAbsent(path.getFileName().toString(), _ -> new Node(directory));
  }

  private Node unregister(Path path) {
    return node(path.getParent()).entries.remove(path.getFileName().toString());
  }

  private void ask(String kind, Path path) throws IOException {
    before.accept(new Operation(kind, path));
  }

  @Override
  public synchronized void createDirectory(Path path, FileAttribute<?>... attributes)
      throws IOException {
    ask("mkdir", path);
    super.createDirectory(path, attributes);
    register(path, true);
  }

  @Override
  public synchronized void delete(Path path) throws IOException {
    ask("delete", path);
    super.delete(path);
    unregister(path);
  }

  @Override
  public synchronized boolean deleteIfExists(Path path) throws IOException {
    boolean exists = node(path) != null;
    if (exists) {
      delete(path);
    }
    return exists;
  }

  @Override
  public synchronized void move(Path from, Path to, CopyOption... options) throws IOException {
    ask("rename", to);
    super.move(from, to, options);
    node(to.getParent()).entries.put(to.getFileName().toString(), unregister(from));
  }

  @Override
  public synchronized OutputStream newOutputStream(Path path, OpenOption... options)
      throws IOException {
    ask("create", path);
    OutputStream stream = super.newOutputStream(path, options);
    register(path, false);
    return new FilterOutputStream(stream) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        out.write(bytes, offset, length / 2);
        ask("write", path);
        out.write(bytes, offset + length / 2, length - length / 2);
      }
    };
  }

  @Override
  public synchronized FileChannel newFileChannel(
      Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
      throws IOException {
    ask("open", path);
    FileChannel channel = super.newFileChannel(path, options, attributes);
    return new Channel(channel, path, register(path, false));
  }

  private final class Channel extends FilterFileChannel {
    private final Path path;
    private final Node node;

    Channel(FileChannel delegate, Path path, Node node) {
      super(delegate);
      this.path = path;
      this.node = node;
    }

    @Override
    public int write(ByteBuffer bytes, long position) throws IOException {
      // Whole sectors only, as a kernel does; the caller has to come back for the rest.
      int half = bytes.remaining() / 2 / SECTOR * SECTOR;
      int length = half == 0 ? bytes.remaining() : half;
      ask("write", path);
      int written = delegate.write(bytes.slice(bytes.position(), length), position);
      bytes.position(bytes.position() + written);
      return written;
    }

    @Override
    public FileChannel truncate(long size) throws IOException {
      ask("truncate", path);
      delegate.truncate(size);
      return this;
    }

    @Override
    public void force(boolean metadata) throws IOException {
      ask(node.directory ? "sync-directory" : "sync", path);
      synchronized (SimulatedDisk.this) {
        markSynced(node, toDelegate(path));
      }
    }

    @Override
    public MemorySegment map(MapMode mode, long offset, long size, Arena arena) throws IOException {
      return delegate.map(mode, offset, size, arena);
    }
  }
}
