package dev.winnow.loader;

import dev.winnow.client.CollectionInfo;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.Metric;
import dev.winnow.client.OriginalsType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The flags that set up a collection that has to be created. Null means not given. */
public final class NewCollection {
  @Option(
      names = "--metric",
      paramLabel = "METRIC",
      description = "Of a new collection: cosine (the default), dot or euclidean.")
  @Nullable Metric metric;

  @Option(
      names = "--bits",
      paramLabel = "N",
      description =
          "Of a new collection: 1, 2 or 4 bits in RAM for each dimension. Default: by width.")
  @Nullable Integer bits;

  @Option(
      names = "--analyzer",
      paramLabel = "NAME",
      description = "Of a new collection: unicode (the default), standard, english, german, ...")
  @Nullable String analyzer;

  @Option(
      names = "--recall",
      paramLabel = "R",
      description = "Of a new collection: what searches aim for, 0.5 to 0.999. Default: 0.98.")
  @Nullable Double recall;

  @Option(
      names = "--originals",
      paramLabel = "TYPE",
      description = "Of a new collection: float32 (the default) or float16 vectors on disk.")
  @Nullable OriginalsType originals;

  @Option(
      names = "--token-dimensions",
      paramLabel = "N",
      description =
          "Of a new collection: the length of a token vector. Default: as in the first rows.")
  @Nullable Integer tokenDimensions;

  /** Refuses a setting that is out of range as wrong usage of {@code command}. */
  public void check(CommandLine command) {
    if (bits != null && !List.of(1, 2, 4).contains(bits)) {
      throw new ParameterException(command, "--bits must be 1, 2 or 4");
    }
    if (recall != null && !(recall >= 0.5 && recall <= 0.999)) {
      throw new ParameterException(command, "--recall must be from 0.5 to 0.999");
    }
  }

  /** Returns {@code base}, overridden by these. */
  CollectionSettings applyTo(CollectionSettings base) {
    CollectionSettings settings = metric == null ? base : base.metric(metric);
    settings = bits == null ? settings : settings.bits(bits);
    settings = analyzer == null ? settings : settings.analyzer(analyzer);
    settings = recall == null ? settings : settings.recall(recall);
    settings = tokenDimensions == null ? settings : settings.tokenDimensions(tokenDimensions);
    return originals == null ? settings : settings.originals(originals);
  }

  /** Whether a collection differs from these in a setting that cannot change. Recall can. */
  boolean conflictsWith(CollectionInfo existing) {
    return (metric != null && metric != existing.metric())
        || (bits != null && bits != existing.bits())
        || (tokenDimensions != null && tokenDimensions != existing.tokenDimensions())
        || (analyzer != null && !analyzer.equalsIgnoreCase(existing.analyzer()))
        || (originals != null && originals != existing.originals());
  }
}
