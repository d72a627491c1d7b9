package dev.winnow.loadgen.bench.engine;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_BEAM_WIDTH;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_MAX_CONN;

import dev.winnow.loadgen.bench.IndexKind;
import dev.winnow.loadgen.bench.IndexSpec;
import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Backoff;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/**
 * Winnow's own format. The engine {@code winnow} searches it as the server does. The others, named
 * {@code winnow-POLICY} and {@code winnow-POLICY-inline}, vary the backoff and the executor.
 */
public final class WinnowKind implements IndexKind {
  public static final String NAME = "winnow";
  private static final String INLINE = "-inline";
  private static final List<String> POLICIES =
      List.of("adaptive", "never", "always", "if-missing", "power-of-two", "slow-climb");

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public List<String> engines() {
    List<String> engines = new ArrayList<>();
    for (String policy : POLICIES) {
      String engine = policy.equals("adaptive") ? NAME : NAME + "-" + policy;
      engines.add(engine);
      engines.add(engine + INLINE);
    }
    return engines;
  }

  static boolean isInline(String engine) {
    return engine.endsWith(INLINE);
  }

  /** The engine's policy, with no history. */
  static Backoff backoff(String engine) {
    return switch (engine.replace(INLINE, "")) {
      case "winnow" -> Backoff.adaptive();
      case "winnow-never" -> Backoff.never();
      case "winnow-always" -> Backoff.always();
      case "winnow-if-missing" -> Backoff.ifMissing();
      case "winnow-power-of-two" -> Backoff.powerOfTwo();
      case "winnow-slow-climb" -> Backoff.slowClimb();
      default -> throw new IllegalArgumentException("no such engine: " + engine);
    };
  }

  @Override
  public void build(Path directory, float[][] vectors, IndexSpec spec, int threads)
      throws IOException {
    // The server gives the flushes of a load no graph, since the merge that joins them builds its
    // own. This threshold does the same, because only a finished segment reaches it.
    int graphThreshold = Math.max(DEFAULT_GRAPH_THRESHOLD, vectors.length / spec.segments());
    Winnow1VectorsFormat format =
        new Winnow1VectorsFormat(spec.bits(), DEFAULT_MAX_CONN, DEFAULT_BEAM_WIDTH, graphThreshold);
    new SegmentBuilder(format, spec.metric().similarity(), threads)
        .build(directory, row -> vectors[row], vectors.length, spec.segments());
  }

  @Override
  public OpenIndex open(Path directory, IndexSpec spec, Executor executor) throws IOException {
    return new WinnowIndex(directory, executor);
  }
}
