package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.server.ServerMetrics.CollectionMeters;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CollectionMetersTest {
  private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
  private final CollectionMeters others = new CollectionMeters(registry, "_other");

  private static CollectionStats merged(long merges) {
    return new CollectionStats(1, 0, 1, 0, 0, 0, 0, 0, 0, false, merges, 0, 0, false);
  }

  private double mergesAfter(Map<String, CollectionStats> collections) {
    others.show(collections, ServerMetrics.Recall.NONE);
    return registry.get("winnow.merges").counter().count();
  }

  @Test
  void aSharedCounterNeitherGoesBackNorCountsTwice() {
    assertThat(mergesAfter(Map.of("a", merged(5), "b", merged(7)))).isEqualTo(12);
    // One could not be measured for a moment.
    assertThat(mergesAfter(Map.of("a", merged(6)))).isEqualTo(13);
    assertThat(mergesAfter(Map.of("a", merged(6), "b", merged(7)))).isEqualTo(13);
    // One was dropped and made again; the other was opened anew.
    others.forget("b");
    assertThat(mergesAfter(Map.of("a", merged(1), "b", merged(8)))).isEqualTo(22);
    assertThat(registry.get("winnow.records").gauge().value()).isEqualTo(2);
  }
}
