package dev.winnow.cli;

import dev.winnow.client.Filter;
import dev.winnow.client.ScopedToken;
import dev.winnow.client.TokenRequest;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code winnow token}. */
@Command(name = "token", description = "Print a token that opens some collections or records.")
final class TokenCommand extends Subcommand {
  enum Access {
    READ,
    WRITE,
    METRICS
  }

  @Mixin private ServerAddress server;

  @Option(
      names = {"-c", "--collection", "--collections"},
      paramLabel = "NAME",
      split = ",",
      description = "Collections or aliases. A final * matches any ending; quote it.")
  private String[] collections = {};

  @Option(
      names = "--access",
      paramLabel = "ACCESS",
      defaultValue = "read",
      description = "read (the default), write or metrics.")
  private Access access;

  @Option(
      names = "--filter",
      paramLabel = "JSON",
      description = "Hide the records that do not match. With read only.")
  private @Nullable Filter filter;

  @Option(
      names = "--expires-in",
      paramLabel = "TIME",
      converter = Units.Seconds.class,
      defaultValue = "1h",
      description = "Seconds, or a time such as 15m or 30d. Default: 1h.")
  private Duration lifetime;

  @Override
  boolean run() throws IOException {
    require(
        collections.length > 0 || access == Access.METRICS,
        "name some --collections, or give '*' for all");
    require(filter == null || access == Access.READ, "--filter goes with --access read only");
    TokenRequest request =
        switch (access) {
          case READ -> TokenRequest.read(collections);
          case WRITE -> TokenRequest.write(collections);
          case METRICS -> TokenRequest.metrics();
        };
    request = filter == null ? request : request.filter(filter);
    try (WinnowClient client = server.client()) {
      ScopedToken token = client.createToken(request.expiresIn(lifetime));
      out().println(token.token());
      err().println("It expires at " + token.expiresAt() + ".");
    }
    return true;
  }
}
