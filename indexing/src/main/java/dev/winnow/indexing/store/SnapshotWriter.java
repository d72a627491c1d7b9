package dev.winnow.indexing.store;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.util.IOSupplier;
import org.apache.lucene.util.IOUtils;

/**
 * One commit on its way into a tar. It holds the files open, so merges and commits may delete them
 * from the directory meanwhile, and a slow reader keeps nothing else waiting.
 */
public final class SnapshotWriter implements Closeable {
  static final String MANIFEST = "collection.json";
  static final String INDEX = "index/";
  static final int BUFFER_BYTES = 128 << 10;

  private final String collection;
  private final Manifest manifest;
  private final DiskSpace disk;
  private final Map<String, FileChannel> files = new TreeMap<>();

  public SnapshotWriter(
      String collection, Manifest manifest, Path index, Collection<String> names, DiskSpace disk)
      throws IOException {
    this.collection = collection;
    this.manifest = manifest;
    this.disk = disk;
    try {
      for (String name : names) {
        files.put(name, FileChannel.open(index.resolve(name)));
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  public void writeTo(OutputStream out) throws IOException {
    // Never closed: that would close the caller's stream, and end a failed archive as if whole.
    OutputStream buffered = new BufferedOutputStream(out, BUFFER_BYTES);
    TarArchiveOutputStream tar = new TarArchiveOutputStream(buffered);
    tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
    byte[] settings = VersionedFile.encode(manifest.toJson().put("name", collection));
    begin(tar, MANIFEST, settings.length);
    tar.write(settings);
    tar.closeArchiveEntry();
    byte[] bytes = new byte[BUFFER_BYTES];
    for (Map.Entry<String, FileChannel> file : files.entrySet()) {
      copy(file.getKey(), file.getValue(), bytes, tar);
    }
    tar.finish();
    buffered.flush();
  }

  /** Checks the file on its way, since a restore is too late to learn that a backup is no good. */
  private void copy(String name, FileChannel file, byte[] bytes, TarArchiveOutputStream tar)
      throws IOException {
    long size = read(file::size);
    begin(tar, INDEX + name, size);
    // Every Lucene file ends with the CRC-32 of all that comes before, as a big-endian long.
    CRC32 crc = new CRC32();
    var in = new DataInputStream(new CheckedInputStream(Channels.newInputStream(file), crc));
    for (long left = size - Long.BYTES; left > 0; left -= bytes.length) {
      int length = (int) Math.min(left, bytes.length);
      tar.write(bytes, 0, read(() -> in.readNBytes(bytes, 0, length)));
    }
    long computed = crc.getValue();
    if (read(in::readLong) != computed) {
      throw StoreFailures.explain(
          "take a snapshot", new CorruptIndexException("a file fails its checksum", name), disk);
    }
    tar.write(ByteBuffer.allocate(Long.BYTES).putLong(computed).array());
    tar.closeArchiveEntry();
  }

  private static void begin(TarArchiveOutputStream tar, String name, long size) throws IOException {
    TarArchiveEntry entry = new TarArchiveEntry(name);
    entry.setSize(size);
    tar.putArchiveEntry(entry);
  }

  /** Keeps a failure of the disk from being taken for one of the caller's stream. */
  private <T> T read(IOSupplier<T> reading) {
    try {
      return reading.get();
    } catch (IOException e) {
      throw StoreFailures.explain("read the snapshot's files", e, disk);
    }
  }

  @Override
  public void close() {
    IOUtils.closeWhileHandlingException(files.values());
  }
}
