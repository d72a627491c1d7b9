package dev.winnow.indexing.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.IndexWriterConfig.OpenMode;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.index.StandardDirectoryReader;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.store.NIOFSDirectory;
import org.apache.lucene.store.NoLockFactory;
import org.apache.lucene.util.IOFunction;

/** Opens and writes Lucene commits, each marked with its format and its place in the log. */
public final class IndexCommits {
  /** Keys of a commit's user data. */
  private static final String FORMAT_KEY = "winnow.format";

  private static final String GENERATION_KEY = "winnow.log_generation";
  private static final int FORMAT = 1;

  private IndexCommits() {}

  /** Takes no lock of its own: the catalog has locked the whole data directory. */
  public static Directory mapped(Path path) throws IOException {
    return new MMapDirectory(path, NoLockFactory.INSTANCE);
  }

  /** Gives an empty directory its first commit. */
  static void createIndex(Directory directory) throws IOException {
    IndexWriterConfig config = new IndexWriterConfig().setOpenMode(OpenMode.CREATE);
    try (IndexWriter writer = new IndexWriter(directory, config.setCommitOnClose(false))) {
      commit(writer, WriteAheadLog.FIRST_GENERATION, () -> {});
    }
  }

  /** Opens every segment of the last commit, which finds most damage and changes nothing. */
  public static DirectoryReader openLastCommit(Directory directory) throws IOException {
    return decode(directory, DirectoryReader::open);
  }

  /** Reads the last commit's list of segments, and neither opens nor maps them. */
  public static SegmentInfos readLast(Path index) throws IOException {
    if (!Files.isDirectory(index)) {
      throw new NoSuchFileException(index.toString()); // Lucene would create it.
    }
    try (Directory directory = new NIOFSDirectory(index, NoLockFactory.INSTANCE)) {
      return decode(directory, SegmentInfos::readLatestCommit);
    }
  }

  private static <T> T decode(Directory directory, IOFunction<Directory, T> reading)
      throws IOException {
    try {
      return reading.apply(directory);
    } catch (IllegalArgumentException | IllegalStateException | IndexOutOfBoundsException e) {
      // A codec or format that Lucene cannot find by its name is one that a later version added.
      if (String.valueOf(e.getMessage()).contains("SPI class")
          || String.valueOf(e.getMessage()).contains("Could not load codec")) {
        throw StoreFailures.newerFormat("could not read the index: ", e);
      }
      throw new CorruptIndexException(e.toString(), directory.toString(), e);
    }
  }

  /** The first generation of the log that a commit does not wholly contain. */
  public static long logGeneration(DirectoryReader commit) throws IOException {
    return logGeneration(((StandardDirectoryReader) commit).getSegmentInfos());
  }

  /** The same for a commit that is not open. */
  public static long logGeneration(SegmentInfos commit) throws IOException {
    Map<String, String> data = commit.getUserData();
    String file = commit.getSegmentsFileName();
    try {
      int format = Integer.parseInt(data.getOrDefault(FORMAT_KEY, ""));
      if (format > FORMAT) {
        throw new IndexFormatTooNewException(file, format, FORMAT, FORMAT);
      }
      return Long.parseLong(data.getOrDefault(GENERATION_KEY, ""));
    } catch (NumberFormatException e) {
      throw new CorruptIndexException("not an index of Winnow's", file, e);
    }
  }

  /** Runs {@code onceFixed} when no later change can get into the commit, before its slow syncs. */
  public static void commit(IndexWriter writer, long logGeneration, Runnable onceFixed)
      throws IOException {
    Map<String, String> data =
        Map.of(FORMAT_KEY, Integer.toString(FORMAT), GENERATION_KEY, Long.toString(logGeneration));
    // Lucene binds this late: it asks for it after the flush, on the thread that commits.
    writer.setLiveCommitData(
        () -> {
          onceFixed.run();
          return data.entrySet().iterator();
        });
    writer.commit();
  }
}
