package dev.winnow.indexing.backup;

import dev.winnow.indexing.backup.BackupState.Commit;
import dev.winnow.indexing.backup.BackupState.Fingerprint;
import dev.winnow.indexing.backup.BackupState.IndexFile;
import dev.winnow.indexing.store.DirectReads;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.write.IndexHandle;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.util.IOUtils;

/**
 * A collection's last commit on its way to the store. It takes no lock: it holds the new files
 * open, so merges and commits may delete them from the directory meanwhile.
 */
final class CommitUpload implements Closeable {
  private final ByteBuffer buffer = DirectReads.buffer();
  private final List<Fingerprint> files = new ArrayList<>();
  private final Map<Fingerprint, FileChannel> unsent = new LinkedHashMap<>();
  private final Map<Fingerprint, IndexFile> sent;

  private CommitUpload(Map<Fingerprint, IndexFile> sent) {
    this.sent = sent;
  }

  /** Sends the files that {@code sent} lacks, and adds each to it. */
  static Commit run(
      IndexHandle handle, Map<Fingerprint, IndexFile> sent, Blobs blobs, Supplier<String> names)
      throws IOException {
    Path index = handle.files().index();
    while (true) {
      SegmentInfos commit = IndexCommits.readLast(index);
      try (CommitUpload upload = new CommitUpload(sent)) {
        try {
          upload.open(index, commit);
        } catch (NoSuchFileException e) {
          if (IndexCommits.readLast(index).getGeneration() == commit.getGeneration()) {
            throw e;
          }
          continue; // A later commit has deleted it.
        }
        handle.requireInService(); // Or the files may be those of a successor with its name.
        return new Commit(IndexCommits.logGeneration(commit), upload.send(handle, blobs, names));
      }
    }
  }

  private void open(Path index, SegmentInfos commit) throws IOException {
    for (String name : new TreeSet<>(commit.files(true))) {
      Fingerprint file = Fingerprint.of(index.resolve(name));
      files.add(file);
      if (!sent.containsKey(file)) {
        unsent.put(file, DirectReads.open(index.resolve(name), buffer));
      }
    }
  }

  private List<IndexFile> send(IndexHandle handle, Blobs blobs, Supplier<String> names)
      throws IOException {
    for (Map.Entry<Fingerprint, FileChannel> next : unsent.entrySet()) {
      handle.requireInService();
      IndexFile file = new IndexFile(next.getKey(), names.get());
      try (FileChannel channel = next.getValue()) {
        blobs.upload(file, channel, buffer);
      }
      sent.put(file.is(), file);
    }
    return files.stream().map(file -> Objects.requireNonNull(sent.get(file))).toList();
  }

  @Override
  public void close() {
    IOUtils.closeWhileHandlingException(unsent.values());
  }
}
