package dev.winnow.cli;

import dev.winnow.client.CheckResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.util.List;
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
  public Integer call() throws IOException {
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
      if (result.lostUnknown()) {
        print("An unknown number of recent writes may be lost too; send them again.");
      }
    } else if (repair) {
      print("The collection could not be repaired; restore it from a backup.");
    } else {
      print("Run '" + repairCommand() + "', or restore the collection from a backup.");
    }
    result.lostIds().stream().limit(SHOWN_IDS).forEach(id -> print("lost: " + id));
    String kept =
        result.lostIds().isEmpty()
            ? "The damaged files"
            : "The damaged files and lost.ndjson, which lists every known id,";
    result
        .setAside()
        .ifPresent(place -> print(kept + " are in " + place + " of the collection's directory."));
    boolean isWhole = result.repaired() && result.lost() == 0 && !result.lostUnknown();
    return isWhole ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  /** Repeats the options that were given, so that it repairs this collection and no other. */
  private String repairCommand() {
    StringBuilder command = new StringBuilder("winnow check --repair -c " + server.collection());
    for (String option : List.of("--url", "--ca-cert")) {
      Object value = spec.commandLine().getParseResult().matchedOptionValue(option, null);
      command.append(value == null ? "" : " " + option + " " + value);
    }
    return command.toString();
  }

  private void print(String line) {
    spec.commandLine().getOut().println(Failures.printable(line));
    spec.commandLine().getOut().flush();
  }
}
