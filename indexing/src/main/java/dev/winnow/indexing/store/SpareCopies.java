package dev.winnow.indexing.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.ByteBuffersDataInput;
import org.apache.lucene.store.ByteBuffersIndexInput;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Second copies of a collection's few small files that describe the others: the settings, the
 * commit, and each segment's description, fields and deletions. They cannot be worked out from the
 * records, so without a copy one bad byte in them would cost a segment or the whole collection.
 *
 * <p>Only a repair reads the copies, and it verifies each first. So they are not synced, and a
 * failure to write one fails nothing else.
 */
public final class SpareCopies {
  private static final Logger LOG = LoggerFactory.getLogger(SpareCopies.class);
  private static final Pattern COPIED = Pattern.compile("_.*\\.(si|fnm|liv)");

  private SpareCopies() {}

  /** Brings the copies up to the last commit. No commit may run meanwhile. */
  public static void update(CollectionFiles files) {
    try {
      SegmentInfos commit = IndexCommits.readLast(files.index());
      List<Path> originals = new ArrayList<>(List.of(files.manifest()));
      commit.files(false).stream()
          .filter(COPIED.asMatchPredicate())
          .forEach(name -> originals.add(files.index().resolve(name)));
      // Last, so that its copy says that the others were made.
      originals.add(files.index().resolve(commit.getSegmentsFileName()));

      Files.createDirectories(files.spares());
      Set<Path> obsolete = new HashSet<>(DurableFiles.list(files.spares()));
      for (Path original : originals) {
        Path copy = copyOf(files, original);
        obsolete.remove(copy);
        byte[] content = readIfIntact(original);
        if (content != null && !Arrays.equals(content, readIfIntact(copy))) {
          Files.write(copy, content);
        }
      }
      IOUtils.deleteFilesIfExist(obsolete);
    } catch (IOException e) {
      LOG.warn("Could not update the spare copies in {}: {}", files.spares(), e.toString());
    }
  }

  /** Makes the copies if a crash, a restore or an earlier release has left none of this commit. */
  public static void ensure(CollectionFiles files) {
    try {
      if (!areCurrent(files)) {
        update(files);
      }
    } catch (IOException e) {
      LOG.warn("Could not list the spare copies in {}: {}", files.spares(), e.toString());
    }
  }

  /** Whether the copies are of the last commit, or of one whose own file has gone missing. */
  public static boolean areCurrent(CollectionFiles files) throws IOException {
    long copied = lastGeneration(files.spares());
    return copied > 0 && copied >= lastGeneration(files.index());
  }

  /** The content that a file should have, or null if there is no intact copy of it. */
  public static byte @Nullable [] contentOf(CollectionFiles files, Path original)
      throws IOException {
    Path copy = copyOf(files, original);
    return Files.isRegularFile(copy) ? readIfIntact(copy) : null;
  }

  private static Path copyOf(CollectionFiles files, Path original) {
    return files.spares().resolve(original.getFileName());
  }

  private static long lastGeneration(Path directory) throws IOException {
    return Files.isDirectory(directory)
        ? SegmentInfos.getLastCommitGeneration(FSDirectory.listAll(directory))
        : -1;
  }

  private static byte @Nullable [] readIfIntact(Path file) throws IOException {
    try {
      byte[] bytes = Files.readAllBytes(file);
      if (file.toString().endsWith(".json")) {
        VersionedFile.decode(bytes, file.toString());
      } else {
        var input = new ByteBuffersDataInput(List.of(ByteBuffer.wrap(bytes)));
        CodecUtil.checksumEntireFile(new ByteBuffersIndexInput(input, file.toString()));
      }
      return bytes;
    } catch (NoSuchFileException | CorruptIndexException | IndexFormatTooNewException e) {
      return null;
    }
  }
}
