package dev.winnow.indexing.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.store.ByteBuffersDataInput;
import org.apache.lucene.store.ByteBuffersIndexInput;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.IOUtils;

/**
 * Keeps damage to Lucene's indexes from deciding which records a filter, a word or an id leads to.
 *
 * <p>Lucene verifies a segment's small files when it opens them, but reads terms, postings, points
 * and norms on trust. This directory opens those as a {@link VerifiedInput}, so searches and the
 * index writer's own deletes either read the bytes that were written or throw. Opening such a file
 * reads all of it, so merged segments should be opened by the merge thread, through a warmer.
 */
public final class VerifyingDirectory extends FilterDirectory {
  /**
   * A byte for each record with text. Verifying a block for each would slow a text search by a
   * third.
   */
  private static final String NORMS = "nvd";

  private static final Set<String> READ_ON_TRUST = Set.of("tim", "tip", "doc", "kdd", "kdi", NORMS);

  public VerifyingDirectory(Directory in) {
    super(in);
  }

  @Override
  public IndexInput openInput(String name, IOContext context) throws IOException {
    IndexInput file = in.openInput(name, context);
    String extension = IndexFileNames.getExtension(name);
    try {
      if (extension == null || !READ_ON_TRUST.contains(extension)) {
        return file;
      }
      IndexInput verified = VerifiedInput.of(file);
      return extension.equals(NORMS) ? inHeap(verified) : verified;
    } catch (Throwable e) {
      IOUtils.closeWhileHandlingException(file);
      throw e;
    }
  }

  private static IndexInput inHeap(IndexInput file) throws IOException {
    try (file) {
      byte[] bytes = new byte[Math.toIntExact(file.length())];
      file.readBytes(bytes, 0, bytes.length);
      return new ByteBuffersIndexInput(
          new ByteBuffersDataInput(List.of(ByteBuffer.wrap(bytes))), file.toString());
    }
  }
}
