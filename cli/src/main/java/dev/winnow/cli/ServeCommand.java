package dev.winnow.cli;

import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

/** {@code winnow serve}. An option left unset keeps the server's own default. */
@Command(
    name = "serve",
    description = "Run the service until SIGTERM or Ctrl-C.",
    defaultValueProvider = Environment.class,
    modelTransformer = ServeCommand.Flags.class,
    footer = {
      "",
      "Every option is also a variable: --tls-key is WINNOW_TLS_KEY. The option wins.",
      "Keys come from the environment only: WINNOW_API_KEY may do everything, WINNOW_READ_KEY"
          + " read.",
      "WINNOW_API_KEY_FILE and WINNOW_READ_KEY_FILE name files with one key on each line.",
      "A SIZE is like 512m or 4g, and a TIME like 250ms, 5s or 2m."
    })
final class ServeCommand extends Subcommand {

  @Option(
      names = "--data",
      paramLabel = "DIR",
      defaultValue = "winnow-data",
      description = "Where collections are kept. Default: ./winnow-data.")
  private Path data;

  /** Gives the command a flag for each {@link ServerOption}. */
  static final class Flags implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec serve) {
      for (ServerOption<?> option : ServerOption.all()) {
        OptionSpec.Builder flag = OptionSpec.builder(option.flag).type(option.type);
        if (option.type == Long.class) {
          flag.converters(new Units.Size());
        } else if (option.type == List.class) {
          flag.auxiliaryTypes(String.class).splitRegex(",");
        } else if (option.type == Boolean.class) {
          // Without the fallback, picocli would negate a true variable when the flag is also given.
          flag.arity("0..1").fallbackValue("true");
        }
        serve.addOption(flag.paramLabel(option.label).description(option.help).build());
      }
      return serve;
    }
  }

  @Override
  boolean run() throws IOException, InterruptedException {
    WinnowServer server;
    try {
      server = WinnowServer.start(options().build());
    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
    try (ShutdownHook hook = ShutdownHook.closing(server, command())) {
      hook.announceAndWait("Winnow is ready at " + server.url());
    }
    return true;
  }

  private ServerOptions.Builder options() {
    ServerOptions.Builder options =
        ServerOptions.builder(data)
            .apiKey(System.getenv(Environment.API_KEY))
            .apiKeyFile(Environment.keyFile(Environment.API_KEY))
            .readKey(System.getenv(Environment.READ_KEY))
            .readKeyFile(Environment.keyFile(Environment.READ_KEY));
    ServerOption.all().forEach(option -> passOn(option, options));
    return options;
  }

  private <T> void passOn(ServerOption<T> option, ServerOptions.Builder options) {
    T value = command().getCommandSpec().findOption(option.flag).getValue();
    if (value != null) {
      options.set(option, value);
    }
  }
}
