package dev.winnow.opensearch;

import dev.winnow.rerank.Platform;
import dev.winnow.rerank.format.ResidentMemory;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.logging.log4j.LogManager;
import org.opensearch.action.ActionRequest;
import org.opensearch.cluster.metadata.IndexNameExpressionResolver;
import org.opensearch.cluster.node.DiscoveryNodes;
import org.opensearch.cluster.service.ClusterService;
import org.opensearch.common.settings.ClusterSettings;
import org.opensearch.common.settings.IndexScopedSettings;
import org.opensearch.common.settings.Setting;
import org.opensearch.common.settings.Settings;
import org.opensearch.common.settings.SettingsFilter;
import org.opensearch.core.action.ActionResponse;
import org.opensearch.core.common.io.stream.NamedWriteableRegistry;
import org.opensearch.core.common.unit.ByteSizeValue;
import org.opensearch.core.xcontent.NamedXContentRegistry;
import org.opensearch.env.Environment;
import org.opensearch.env.NodeEnvironment;
import org.opensearch.index.IndexModule;
import org.opensearch.index.IndexSettings;
import org.opensearch.index.codec.AdditionalCodecs;
import org.opensearch.index.mapper.Mapper;
import org.opensearch.index.shard.IndexSettingProvider;
import org.opensearch.monitor.os.OsProbe;
import org.opensearch.plugins.ActionPlugin;
import org.opensearch.plugins.EnginePlugin;
import org.opensearch.plugins.MapperPlugin;
import org.opensearch.plugins.Plugin;
import org.opensearch.plugins.SearchPlugin;
import org.opensearch.repositories.RepositoriesService;
import org.opensearch.rest.RestController;
import org.opensearch.rest.RestHandler;
import org.opensearch.script.ScriptService;
import org.opensearch.threadpool.ThreadPool;
import org.opensearch.transport.client.Client;
import org.opensearch.watcher.ResourceWatcherService;

/** Registers the {@code winnow_vector} field, the {@code winnow} query, a codec and statistics. */
public final class WinnowPlugin extends Plugin
    implements ActionPlugin, EnginePlugin, MapperPlugin, SearchPlugin {
  private static final Setting<ByteSizeValue> RESIDENT_MEMORY =
      bytesSetting("winnow.resident_memory", 0); // See residentBudget for the default.
  private static final Setting<ByteSizeValue> MAX_BYTES_IN_FLIGHT =
      bytesSetting("winnow.prefetch.max_bytes_in_flight", Prefetcher.DEFAULT_MAX_BYTES_IN_FLIGHT);
  private static final Setting<Integer> HAND_OFF_RUNS =
      Setting.intSetting(
          "winnow.prefetch.hand_off_runs",
          Prefetcher.DEFAULT_HAND_OFF_RUNS,
          0,
          Setting.Property.NodeScope);

  private final NodeSearch search;
  private final MappingCheck mappings = new MappingCheck();

  /** OpenSearch calls this once, with the node's settings. */
  public WinnowPlugin(Settings settings) {
    search =
        new NodeSearch(
            new Prefetcher(
                MAX_BYTES_IN_FLIGHT.get(settings).getBytes(), HAND_OFF_RUNS.get(settings)));
  }

  private static Setting<ByteSizeValue> bytesSetting(String key, long standard) {
    return Setting.byteSizeSetting(
        key,
        new ByteSizeValue(standard),
        ByteSizeValue.ZERO,
        new ByteSizeValue(Long.MAX_VALUE),
        Setting.Property.NodeScope);
  }

  /**
   * By default two thirds of the memory beyond the heap, or one third beside the k-NN plugin, which
   * may take half. OpenSearch is asked for the total, as it may deny a plugin the cgroup's files.
   */
  static long residentBudget(Settings node, ClusterSettings registered) {
    if (RESIDENT_MEMORY.exists(node)) {
      return RESIDENT_MEMORY.get(node).getBytes();
    }
    long total = OsProbe.getInstance().getTotalPhysicalMemorySize();
    long third = Math.max(0, total - Runtime.getRuntime().maxMemory()) / 3;
    return registered.get("knn.memory.circuit_breaker.limit") == null ? 2 * third : third;
  }

  @Override
  public List<Setting<?>> getSettings() {
    return List.of(RESIDENT_MEMORY, MAX_BYTES_IN_FLIGHT, HAND_OFF_RUNS);
  }

  @Override
  public Collection<Object> createComponents(
      Client client,
      ClusterService cluster,
      ThreadPool threads,
      ResourceWatcherService watcher,
      ScriptService scripts,
      NamedXContentRegistry xContent,
      Environment environment,
      NodeEnvironment nodeEnvironment,
      NamedWriteableRegistry writeables,
      IndexNameExpressionResolver resolver,
      Supplier<RepositoriesService> repositories) {
    LogManager.getLogger(WinnowPlugin.class).info(Platform.describe());
    ResidentMemory.setBudget(residentBudget(environment.settings(), cluster.getClusterSettings()));
    mappings.start(cluster::state, resolver);
    return List.of(search);
  }

  @Override
  public void onIndexModule(IndexModule index) {
    if (WinnowCodec.isChosen(index.getSettings())) {
      index.addSearchOperationListener(new EnclosingFilters());
    }
  }

  @Override
  public Map<String, Mapper.TypeParser> getMappers() {
    return Map.of(VectorFieldType.NAME, VectorFieldMapper::parseMapping);
  }

  @Override
  public List<QuerySpec<?>> getQueries() {
    return List.of(
        new QuerySpec<>(
            WinnowQueryBuilder.NAME,
            in -> new WinnowQueryBuilder(in, search, mappings),
            parser -> WinnowQueryBuilder.parse(parser, search, mappings)));
  }

  // The other hook, getCustomCodecServiceFactory, admits one plugin per index and k-NN uses it.
  @Override
  public Optional<AdditionalCodecs> getAdditionalCodecs(IndexSettings index) {
    if (!WinnowCodec.isChosen(index.getSettings())) {
      return Optional.empty();
    }
    return Optional.of(
        (mapping, _, standard) ->
            Map.of(WinnowCodec.ALIAS, WinnowCodec.forIndex(standard.get(), mapping)));
  }

  /** A compound file aligns its parts to 64 bytes, so that a vector can cost one page more. */
  @Override
  public Collection<IndexSettingProvider> getAdditionalIndexSettingProviders() {
    return List.of(
        new IndexSettingProvider() {
          @Override
          public Settings getAdditionalIndexSettings(
              String index, boolean isDataStream, Settings requested) {
            if (!WinnowCodec.isChosen(requested)) {
              return Settings.EMPTY;
            }
            return Settings.builder()
                .put("index.use_compound_file", false)
                .put("index.compound_format", false)
                .build();
          }
        });
  }

  @Override
  public List<ActionHandler<? extends ActionRequest, ? extends ActionResponse>> getActions() {
    return List.of(new ActionHandler<>(StatsAction.TYPE, StatsAction.class));
  }

  @Override
  public List<RestHandler> getRestHandlers(
      Settings settings,
      RestController controller,
      ClusterSettings clusterSettings,
      IndexScopedSettings indexSettings,
      SettingsFilter filter,
      IndexNameExpressionResolver resolver,
      Supplier<DiscoveryNodes> nodes) {
    return List.of(new StatsAction.RestHandler());
  }
}
