package dev.winnow.cli.options;

import dev.winnow.client.Metric;
import dev.winnow.client.OriginalsType;
import dev.winnow.loader.NewCollection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The mixin of the commands that create a collection if it is missing. */
public final class NewCollectionOptions {
  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  @Option(
      names = "--metric",
      paramLabel = "METRIC",
      description = "Of a new collection: cosine (the default), dot or euclidean.")
  private @Nullable Metric metric;

  @Option(
      names = "--bits",
      paramLabel = "N",
      description = "Of a new collection: 1 (the default), 2 or 4 bits in RAM for each dimension.")
  private @Nullable Integer bits;

  @Option(
      names = "--analyzer",
      paramLabel = "NAME",
      description = "Of a new collection: unicode (the default), standard, english, german, ...")
  private @Nullable String analyzer;

  @Option(
      names = "--recall",
      paramLabel = "R",
      description = "Of a new collection: what searches aim for, 0.5 to 0.999. Default: 0.98.")
  private @Nullable Double recall;

  @Option(
      names = "--originals",
      paramLabel = "TYPE",
      description = "Of a new collection: float32 (the default) or float16 vectors on disk.")
  private @Nullable OriginalsType originals;

  /** The settings that were given. One that is out of range is wrong usage. */
  public NewCollection settings() {
    if (bits != null && !List.of(1, 2, 4).contains(bits)) {
      throw new ParameterException(command.commandLine(), "--bits must be 1, 2 or 4");
    }
    if (recall != null && !(recall >= 0.5 && recall <= 0.999)) {
      throw new ParameterException(command.commandLine(), "--recall must be from 0.5 to 0.999");
    }
    return new NewCollection(metric, bits, analyzer, recall, originals);
  }
}
