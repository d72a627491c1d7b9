package dev.winnow.opensearch;

import dev.winnow.rerank.Platform;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.format.ResidentMemory;
import dev.winnow.rerank.format.VectorFootprint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.lucene.store.AlreadyClosedException;
import org.opensearch.action.ActionType;
import org.opensearch.action.FailedNodeException;
import org.opensearch.action.support.ActionFilters;
import org.opensearch.action.support.nodes.BaseNodeResponse;
import org.opensearch.action.support.nodes.BaseNodesRequest;
import org.opensearch.action.support.nodes.BaseNodesResponse;
import org.opensearch.action.support.nodes.TransportNodesAction;
import org.opensearch.cluster.ClusterName;
import org.opensearch.cluster.node.DiscoveryNode;
import org.opensearch.cluster.service.ClusterService;
import org.opensearch.common.inject.Inject;
import org.opensearch.core.common.io.stream.StreamInput;
import org.opensearch.core.common.io.stream.StreamOutput;
import org.opensearch.core.xcontent.ToXContentFragment;
import org.opensearch.core.xcontent.XContentBuilder;
import org.opensearch.index.IndexService;
import org.opensearch.index.engine.Engine;
import org.opensearch.index.mapper.MappedFieldType;
import org.opensearch.index.shard.IllegalIndexShardStateException;
import org.opensearch.index.shard.IndexShard;
import org.opensearch.indices.IndicesService;
import org.opensearch.rest.BaseRestHandler;
import org.opensearch.rest.RestRequest;
import org.opensearch.rest.action.RestActions;
import org.opensearch.threadpool.ThreadPool;
import org.opensearch.transport.TransportRequest;
import org.opensearch.transport.TransportService;
import org.opensearch.transport.client.node.NodeClient;

/** Collects from every node what its vectors take up and what its searches have done. */
public final class StatsAction
    extends TransportNodesAction<
        StatsAction.Request, StatsAction.Response, TransportRequest.Empty, StatsAction.NodeStats> {
  static final ActionType<Response> TYPE =
      new ActionType<>("cluster:monitor/winnow/stats", Response::new);

  private final IndicesService indices;
  private final NodeSearch search;

  /** For OpenSearch's injector. */
  @Inject
  public StatsAction(
      ClusterService cluster,
      TransportService transport,
      ActionFilters filters,
      IndicesService indices,
      NodeSearch search) {
    super(
        TYPE.name(),
        transport.getThreadPool(),
        cluster,
        transport,
        filters,
        Request::new,
        TransportRequest.Empty::new,
        ThreadPool.Names.MANAGEMENT,
        NodeStats.class);
    this.indices = indices;
    this.search = search;
  }

  @Override
  protected NodeStats nodeOperation(TransportRequest.Empty request) {
    Map<String, Object> stats = new TreeMap<>();
    stats.put("platform", Platform.describe());

    List<VectorFootprint> fields = footprints();
    stats.put("vectors", fields.stream().mapToLong(VectorFootprint::vectors).sum());
    stats.put("ram_bytes", fields.stream().mapToLong(VectorFootprint::ramBytes).sum());
    stats.put("original_bytes", fields.stream().mapToLong(VectorFootprint::originalBytes).sum());
    stats.put("resident_bytes", fields.stream().mapToLong(VectorFootprint::residentBytes).sum());
    stats.put("resident_budget_bytes", ResidentMemory.budget());

    NodeSearch.Totals totals = search.totals();
    Profile work = totals.work();
    stats.put("searches", totals.searches());
    stats.put("candidates", work.candidates());
    stats.put("visited", work.visited());
    stats.put("pages", work.pages());
    stats.put("runs", work.runs());
    stats.put("prefetched_pages", work.prefetchedPages());
    stats.put("wasted_pages", work.wastedPages());
    stats.put("stalls", work.stalls());
    stats.put("search_ms", TimeUnit.NANOSECONDS.toMillis(work.searchNanos()));
    stats.put("rescore_ms", TimeUnit.NANOSECONDS.toMillis(work.rescoreNanos()));
    stats.put("bytes_in_flight", search.bytesInFlight());
    return new NodeStats(clusterService.localNode(), stats);
  }

  private List<VectorFootprint> footprints() {
    List<VectorFootprint> footprints = new ArrayList<>();
    for (IndexService index : indices) {
      if (!WinnowCodec.isChosen(index.getIndexSettings().getSettings())) {
        continue;
      }
      for (IndexShard shard : index) {
        try (Engine.Searcher searcher = shard.acquireSearcher("winnow_stats")) {
          for (MappedFieldType type : index.mapperService().fieldTypes()) {
            if (VectorFieldType.from(type) != null) {
              footprints.add(VectorFootprint.of(searcher.getIndexReader(), type.name()));
            }
          }
        } catch (IllegalIndexShardStateException | AlreadyClosedException e) {
          logger.debug("leaving out {}, which is recovering or closing", shard.shardId());
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
    return footprints;
  }

  @Override
  protected TransportRequest.Empty newNodeRequest(Request request) {
    return new TransportRequest.Empty();
  }

  @Override
  protected NodeStats newNodeResponse(StreamInput in) throws IOException {
    return new NodeStats(in);
  }

  @Override
  protected Response newResponse(
      Request request, List<NodeStats> nodes, List<FailedNodeException> failures) {
    return new Response(clusterService.getClusterName(), nodes, failures);
  }

  static final class Request extends BaseNodesRequest<Request> {
    Request() {
      super(new String[0]);
    }

    Request(StreamInput in) throws IOException {
      super(in);
    }
  }

  /** The figures travel by name, so that nodes of different versions understand each other. */
  static final class NodeStats extends BaseNodeResponse {
    private final Map<String, Object> stats;

    NodeStats(DiscoveryNode node, Map<String, Object> stats) {
      super(node);
      this.stats = stats;
    }

    NodeStats(StreamInput in) throws IOException {
      super(in);
      this.stats = new TreeMap<>(in.readMap());
    }

    @Override
    public void writeTo(StreamOutput out) throws IOException {
      super.writeTo(out);
      out.writeMap(stats);
    }
  }

  static final class Response extends BaseNodesResponse<NodeStats> implements ToXContentFragment {
    Response(ClusterName cluster, List<NodeStats> nodes, List<FailedNodeException> failures) {
      super(cluster, nodes, failures);
    }

    Response(StreamInput in) throws IOException {
      super(in);
    }

    @Override
    protected List<NodeStats> readNodesFrom(StreamInput in) throws IOException {
      return in.readList(NodeStats::new);
    }

    @Override
    protected void writeNodesTo(StreamOutput out, List<NodeStats> nodes) throws IOException {
      out.writeList(nodes);
    }

    @Override
    public XContentBuilder toXContent(XContentBuilder out, Params params) throws IOException {
      out.startObject("nodes");
      for (NodeStats node : getNodes()) {
        out.startObject(node.getNode().getId());
        out.field("name", node.getNode().getName()).mapContents(node.stats);
        out.endObject();
      }
      return out.endObject();
    }
  }

  /** Serves this action over HTTP. */
  static final class RestHandler extends BaseRestHandler {
    @Override
    public String getName() {
      return "winnow_stats";
    }

    @Override
    public List<Route> routes() {
      return List.of(new Route(RestRequest.Method.GET, "/_plugins/_winnow/stats"));
    }

    @Override
    protected RestChannelConsumer prepareRequest(RestRequest request, NodeClient client) {
      return channel ->
          client.execute(TYPE, new Request(), new RestActions.NodesResponseRestListener<>(channel));
    }
  }
}
