package dev.winnow.server;

import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.EagerContentHandler;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a small body, or the start of a large one, before a thread is spent on it, so that
 * stalled clients hold none. Bulk bodies pass straight through, since each line counts on arrival.
 */
final class BodyGatherer extends EagerContentHandler {
  /** Counted for each piece, so that a body dribbled byte by byte pins few buffers. */
  private static final int BYTES_PER_PIECE = 256;

  BodyGatherer() {
    super(new RetainedContentLoaderFactory(RequestMemory.FREE_BYTES, BYTES_PER_PIECE, false));
    exclude(BodyGatherer::isBulk);
  }

  private static boolean isBulk(Request request) {
    String path = request.getHttpURI().getPath();
    return path != null && (path.endsWith("/bulk") || path.endsWith("/bulk/"));
  }

  @Override
  protected boolean onConditionsMet(Request request, Response response, Callback callback)
      throws Exception {
    return super.onConditionsMet(new TimeoutEndsBody(request), response, callback);
  }

  /**
   * Jetty reports an idle timeout as a transient failure, after which its loader would go on
   * waiting. This makes it final.
   */
  private static final class TimeoutEndsBody extends Request.Wrapper {
    TimeoutEndsBody(Request request) {
      super(request);
    }

    @Override
    public Content.@Nullable Chunk read() {
      Content.Chunk chunk = super.read();
      return Content.Chunk.isFailure(chunk, false)
          ? Content.Chunk.from(chunk.getFailure(), true)
          : chunk;
    }
  }
}
