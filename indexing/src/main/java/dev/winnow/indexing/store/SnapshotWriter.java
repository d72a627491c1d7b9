package dev.winnow.indexing.store;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.util.IOUtils;

/**
 * One commit on its way into a tar. It holds the files open, so merges and commits may delete them
 * from the directory meanwhile, and a slow reader keeps nothing else waiting.
 */
public final class SnapshotWriter implements Closeable {
  static final String MANIFEST = "collection.json";
  static final String INDEX = "index/";
  static final int BUFFER_BYTES = 128 << 10;

  private record Part(FileChannel channel, long size) {}

  private final String collection;
  private final Manifest manifest;
  private final DiskSpace disk;
  private final Map<String, Part> parts = new TreeMap<>();

  public SnapshotWriter(
      String collection, Manifest manifest, Path index, Collection<String> names, DiskSpace disk)
      throws IOException {
    this.collection = collection;
    this.manifest = manifest;
    this.disk = disk;
    FileChannel channel = null;
    try {
      for (String name : names) {
        channel = FileChannel.open(index.resolve(name));
        parts.put(name, new Part(channel, channel.size()));
      }
    } catch (IOException e) {
      IOUtils.closeWhileHandlingException(channel, this);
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
    for (Map.Entry<String, Part> named : parts.entrySet()) {
      Part part = named.getValue();
      begin(tar, INDEX + named.getKey(), part.size());
      copy(named.getKey(), part, bytes, tar);
      tar.closeArchiveEntry();
    }
    tar.finish();
    buffered.flush();
  }

  /** Checks the file on its way, since a restore is too late to learn that a backup is no good. */
  private void copy(String name, Part part, byte[] bytes, OutputStream out) throws IOException {
    // Every Lucene file ends with the CRC-32 of all that comes before, as a big-endian long.
    long checked = Math.max(0, part.size() - Long.BYTES);
    CRC32 crc = new CRC32();
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    for (long done = 0; done < checked; done += buffer.position()) {
      buffer.clear().limit((int) Math.min(buffer.capacity(), checked - done));
      fill(buffer, part.channel(), done);
      crc.update(bytes, 0, buffer.position());
      out.write(bytes, 0, buffer.position());
    }
    fill(buffer.clear().limit(Long.BYTES), part.channel(), checked);
    if (buffer.getLong(0) != crc.getValue()) {
      throw StoreFailures.explain(
          "take a snapshot", new CorruptIndexException("a file fails its checksum", name), disk);
    }
    out.write(bytes, 0, Long.BYTES);
  }

  private static void begin(TarArchiveOutputStream tar, String name, long size) throws IOException {
    TarArchiveEntry entry = new TarArchiveEntry(name);
    entry.setSize(size);
    tar.putArchiveEntry(entry);
  }

  private void fill(ByteBuffer buffer, FileChannel channel, long position) {
    try {
      while (buffer.hasRemaining()) {
        if (channel.read(buffer, position + buffer.position()) < 0) {
          throw new EOFException("an index file has shrunk");
        }
      }
    } catch (IOException e) {
      throw StoreFailures.explain("read the snapshot's files", e, disk);
    }
  }

  @Override
  public void close() {
    parts.values().forEach(part -> IOUtils.closeWhileHandlingException(part.channel()));
  }
}
