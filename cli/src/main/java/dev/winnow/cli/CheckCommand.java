package dev.winnow.cli;

import dev.winnow.client.CheckResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.WinnowClient;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code winnow check}. */
@Command(
    name = "check",
    description = "Verify every checksum of a collection while it serves. Exits with 1 on damage.")
final class CheckCommand implements Callable<Integer> {
  private static final int SHOWN_IDS = 20;

  @Spec private CommandSpec spec;

  @Mixin private ConnectionOptions server;

  @Option(
      names = "--repair",
      description =
          "Rebuild what is damaged from what is intact. The collection does not serve meanwhile.")
  private boolean repair;

  @Override
  public Integer call() {
    CheckResult result;
    try (WinnowClient client = server.client()) {
      CollectionClient collection = client.collection(server.collection());
      result = repair ? collection.repair() : collection.check();
    }
    result.damaged().forEach(file -> print(file.file() + ": " + file.detail()));
    print(
        "Checked %d files of '%s': %s."
            .formatted(
                result.files(),
                server.collection(),
                result.damaged().isEmpty() ? "no damage" : result.damaged().size() + " damaged"));
    if (result.damaged().isEmpty()) {
      return ExitCode.OK;
    }
    if (result.repaired()) {
      print("Repaired. Records lost: " + result.lost() + ".");
    } else if (repair) {
      print("The collection could not be repaired; restore it from a backup.");
    } else {
      print("Run 'winnow check --repair', or restore the collection from a backup.");
    }
    result.lostIds().stream().limit(SHOWN_IDS).forEach(id -> print("lost: " + id));
    String kept =
        result.lostIds().isEmpty()
            ? "The damaged files"
            : "The damaged files and lost.ndjson, which lists every known id,";
    result
        .setAside()
        .ifPresent(place -> print(kept + " are in " + place + " of the collection's directory."));
    return result.repaired() && result.lost() == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private void print(String line) {
    spec.commandLine().getOut().println(Failures.printable(line));
    spec.commandLine().getOut().flush();
  }
}
