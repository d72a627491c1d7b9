package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.format.ResidentMemory;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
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

  /** Finding the machine's memory reads cgroup files, which OpenSearch may deny a plugin. */
  @Test
  void loadingThePluginDoesNotAskForTheMachinesMemory() throws ClassNotFoundException {
    List<String> loaded = new ArrayList<>();
    String plugin = WinnowPlugin.class.getName();
    var loader =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            loaded.add(name);
            if (!name.equals(plugin)) {
              return super.loadClass(name, resolve);
            }
            try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
              byte[] bytes = in.readAllBytes();
              return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
              throw new ClassNotFoundException(name, e);
            }
          }
        };
    Class.forName(plugin, true, loader);
    assertThat(loaded)
        .contains(Setting.class.getName())
        .noneMatch(name -> name.matches(".*(ResidentMemory|OsProbe|ManagementFactory)"));
  }

  @Test
  void aBudgetThatIsSetHolds() {
    Settings node = Settings.builder().put("winnow.resident_memory", "100mb").build();
    assertThat(budget(node, Set.of())).isEqualTo(100L << 20);
    assertThat(budget(node, Set.of(OF_KNN))).isEqualTo(100L << 20);
  }
}
