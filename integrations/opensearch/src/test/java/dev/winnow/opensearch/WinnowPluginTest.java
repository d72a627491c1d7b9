package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.format.ResidentMemory;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.opensearch.common.settings.ClusterSettings;
import org.opensearch.common.settings.Setting;
import org.opensearch.common.settings.Settings;

class WinnowPluginTest {
  private static final Setting<?> OF_KNN =
      Setting.simpleString("knn.memory.circuit_breaker.limit", Setting.Property.NodeScope);

  private static long budget(Settings node, Set<Setting<?>> registered) {
    return WinnowPlugin.residentBudget(node, new ClusterSettings(node, registered));
  }

  @Test
  void besideKnnTheDefaultBudgetIsHalved() {
    assertThat(budget(Settings.EMPTY, Set.of())).isPositive().isEqualTo(ResidentMemory.budget());
    assertThat(budget(Settings.EMPTY, Set.of(OF_KNN))).isEqualTo(ResidentMemory.budget() / 2);
  }

  @Test
  void aBudgetThatIsSetHolds() {
    Settings node = Settings.builder().put("winnow.resident_memory", "100mb").build();
    assertThat(budget(node, Set.of())).isEqualTo(100L << 20);
    assertThat(budget(node, Set.of(OF_KNN))).isEqualTo(100L << 20);
  }
}
