package dev.winnow.indexing.store;

import java.io.IOException;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.store.RateLimitedIndexOutput;
import org.apache.lucene.store.RateLimiter;

/** A directory that tells its subclass of what is written to its files, temporary ones too. */
public abstract class MeteredDirectory extends FilterDirectory {
  private final long stepBytes;

  protected MeteredDirectory(Directory in, long stepBytes) {
    super(in);
    this.stepBytes = stepBytes;
  }

  /** Called by the writing thread whenever a file has grown by a step or more. */
  protected abstract void wrote(String name, long bytes) throws IOException;

  @Override
  public final IndexOutput createOutput(String name, IOContext context) throws IOException {
    return metered(in.createOutput(name, context));
  }

  @Override
  public final IndexOutput createTempOutput(String prefix, String suffix, IOContext context)
      throws IOException {
    return metered(in.createTempOutput(prefix, suffix, context));
  }

  /** No rate is limited, but that is Lucene's hook for this. */
  private IndexOutput metered(IndexOutput out) {
    RateLimiter meter =
        new RateLimiter() {
          @Override
          public long pause(long bytes) throws IOException {
            wrote(out.getName(), bytes);
            return 0;
          }

          @Override
          public long getMinPauseCheckBytes() {
            return stepBytes;
          }

          @Override
          public double getMBPerSec() {
            return Double.POSITIVE_INFINITY;
          }

          @Override
          public void setMBPerSec(double mbPerSec) {
            throw new UnsupportedOperationException("no rate is limited");
          }
        };
    return new RateLimitedIndexOutput(meter, out);
  }
}
