package dev.winnow.cli;

import dev.winnow.client.Filter;
import dev.winnow.client.ScopedToken;
import dev.winnow.client.TokenRequest;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code winnow token}. */
@Command(name = "token", description = "Print a token that opens some collections or records.")
final class TokenCommand implements Callable<Integer> {
  enum Access {
    READ,
    WRITE,
    METRICS
  }

  @Spec private CommandSpec spec;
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
      converter = Lifetime.class,
      defaultValue = "1h",
      description = "Seconds, or a time such as 15m or 30d. Default: 1h.")
  private Duration lifetime;

  @Override
  public Integer call() throws IOException {
    CommandLine command = spec.commandLine();
    if (collections.length == 0 && access != Access.METRICS) {
      throw new ParameterException(command, "name some --collections, or give '*' for all");
    }
    if (filter != null && access != Access.READ) {
      throw new ParameterException(command, "--filter goes with --access read only");
    }
    TokenRequest request =
        switch (access) {
          case READ -> TokenRequest.read(collections);
          case WRITE -> TokenRequest.write(collections);
          case METRICS -> TokenRequest.metrics();
        };
    request = filter == null ? request : request.filter(filter);
    try (WinnowClient client = server.client()) {
      ScopedToken token = client.createToken(request.expiresIn(lifetime));
      command.getOut().println(token.token());
      command.getOut().flush();
      command.getErr().println("It expires at " + token.expiresAt() + ".");
      command.getErr().flush();
    }
    return ExitCode.OK;
  }

  /** A bare number is seconds, as in the route's {@code expires_in}. */
  static final class Lifetime implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return new Units.Time().convert(text.matches("\\d+") ? text + "s" : text);
    }
  }
}
