package dev.winnow.cli;

import dev.winnow.client.CheckResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.WinnowClient;
import dev.winnow.server.StoredBackup;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code winnow check}. */
@Command(
    name = "check",
    description = "Verify every checksum of a collection while it serves. Exits with 1 on damage.")
final class CheckCommand extends Subcommand {
  private static final int SHOWN_IDS = 20;

  @Mixin private ConnectionOptions server;

  @Option(
      names = "--repair",
      description =
          "Rebuild what is damaged from what is intact. The collection does not serve meanwhile.")
  private boolean repair;

  @Option(
      names = "--backup",
      paramLabel = "URL",
      description = "Verify the latest state of this backup instead, with no server.")
  private @Nullable URI backup;

  @Override
  boolean run() throws IOException {
    return backup == null ? checkCollection() : checkBackup(backup);
  }

  private boolean checkBackup(URI url) throws IOException {
    require(!repair, "--repair is for a server's collection, not for --backup");
    require(
        !command().getParseResult().hasMatchedOption("-c"),
        "--backup checks every collection; leave out -c");
    StoredBackup state;
    try {
      state = StoredBackup.check(url);
    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
    state.damage().forEach(line -> print("%s", line));
    String verdict = state.damage().isEmpty() ? "no damage" : state.damage().size() + " damaged";
    print(
        "Checked the state of %s. Collections: %,d, of %s: %s.",
        state.time(), state.collections(), Units.bytes(state.bytes()), verdict);
    return state.damage().isEmpty();
  }

  private boolean checkCollection() throws IOException {
    CheckResult result;
    try (WinnowClient client = server.client()) {
      CollectionClient collection = client.collection(server.collection());
      result = repair ? collection.repair() : collection.check();
    }
    result.damaged().forEach(file -> print("%s: %s", file.file(), file.detail()));
    String verdict =
        result.damaged().isEmpty() ? "no damage" : result.damaged().size() + " damaged";
    print("Checked %d files of '%s': %s.", result.files(), server.collection(), verdict);
    if (result.damaged().isEmpty()) {
      return true;
    }

    if (result.repaired()) {
      print("Repaired. Records lost: %d.", result.lost());
      if (result.lostUnknown()) {
        print("An unknown number of recent writes may be lost too; send them again.");
      }
    } else if (repair) {
      print("The collection could not be repaired; restore it from a backup.");
    } else {
      print("Run '%s', or restore the collection from a backup.", repairCommand());
    }
    result.lostIds().stream().limit(SHOWN_IDS).forEach(id -> print("lost: %s", id));
    String kept =
        result.lostIds().isEmpty()
            ? "The damaged files"
            : "The damaged files and lost.ndjson, which lists every known id,";
    result
        .setAside()
        .ifPresent(place -> print("%s are in %s of the collection's directory.", kept, place));
    return result.repaired() && result.lost() == 0 && !result.lostUnknown();
  }

  /** Repeats the options that were given, so that it repairs this collection and no other. */
  private String repairCommand() {
    StringBuilder command = new StringBuilder("winnow check --repair -c " + server.collection());
    for (String option : List.of("--url", "--ca-cert")) {
      Object value = command().getParseResult().matchedOptionValue(option, null);
      command.append(value == null ? "" : " " + option + " " + value);
    }
    return command.toString();
  }
}
