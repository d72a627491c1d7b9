package dev.winnow.indexing.check;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.BufferedIndexInput;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.NIOFSDirectory;
import org.apache.lucene.store.NoLockFactory;

/**
 * A damaged index as a repair reads it: with the files that spare copies have restored, and with an
 * empty file for each missing one. A read that the disk fails is a {@link CorruptIndexException},
 * so a bad sector costs what a flipped byte there would. A failure to open a file is not turned
 * into one, because it may be temporary.
 */
final class SalvageDirectory extends FilterDirectory {
  private final Path index;
  private final Path setAside;

  /** Takes from {@code setAside} only the empty files that stand for missing ones. */
  SalvageDirectory(Path index, Path setAside) throws IOException {
    super(new NIOFSDirectory(index, NoLockFactory.INSTANCE));
    this.index = index;
    this.setAside = setAside;
  }

  @Override
  public IndexInput openInput(String name, IOContext context) throws IOException {
    Path file = (Files.notExists(index.resolve(name)) ? setAside : index).resolve(name);
    long length = Files.size(file);
    return new Input(name, FileChannel.open(file), length);
  }

  private static final class Input extends BufferedIndexInput {
    private final FileChannel channel;
    private final long length;
    private boolean isClone;

    Input(String name, FileChannel channel, long length) {
      super(name);
      this.channel = channel;
      this.length = length;
    }

    @Override
    protected void readInternal(ByteBuffer target) throws IOException {
      int start = target.position();
      try {
        for (long at = getFilePointer(); target.hasRemaining(); ) {
          int read = channel.read(target, at);
          if (read < 0) {
            throw new EOFException("read past the end of " + this);
          }
          at += read;
        }
      } catch (EOFException | ClosedChannelException e) {
        throw e;
      } catch (IOException e) {
        target.limit(start); // Or the buffer's old bytes would pass for those of this place.
        throw new CorruptIndexException("the disk cannot read the file", this, e);
      }
    }

    @Override
    protected void seekInternal(long position) {
      // Each read names its own position.
    }

    @Override
    public long length() {
      return length;
    }

    @Override
    public Input clone() {
      Input clone = (Input) super.clone();
      clone.isClone = true;
      return clone;
    }

    @Override
    public void close() throws IOException {
      if (!isClone) {
        channel.close();
      }
    }
  }
}
