package dev.winnow.indexing.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a primary which collections its followers search, because it builds graphs early only for
 * collections that are searched. It is a hint, and one that is lost costs only speed.
 */
final class SearchNotice {
  static final String FOLDER = "followers";

  /** Well within the time for which a collection counts as searched. */
  static final Duration INTERVAL = Duration.ofSeconds(2);

  private static final Logger LOG = LoggerFactory.getLogger(SearchNotice.class);
  private static final String KEY = FOLDER + "/searched";

  private final ObjectStore store;
  private final Served served;
  private byte @Nullable [] lastRead;

  SearchNotice(ObjectStore store, Served served) {
    this.store = store;
    this.served = served;
  }

  void post() {
    List<String> names =
        served.handles().stream().filter(IndexHandle::isSearched).map(IndexHandle::name).toList();
    try {
      if (!names.isEmpty()) {
        // The first line makes each notice differ from the last.
        store.put(KEY, (Instant.now() + "\n" + String.join("\n", names)).getBytes(UTF_8));
      }
    } catch (IOException e) {
      LOG.debug("Could not tell the primary of searches", e);
    }
  }

  void heed() {
    try {
      byte[] notice = store.get(KEY);
      if (notice != null && !Arrays.equals(notice, lastRead)) {
        lastRead = notice;
        Set<String> names = new String(notice, UTF_8).lines().collect(Collectors.toSet());
        served.handles().stream()
            .filter(handle -> names.contains(handle.name()))
            .forEach(IndexHandle::noteSearch);
      }
    } catch (IOException e) {
      LOG.debug("Could not learn what followers search", e);
    }
  }
}
