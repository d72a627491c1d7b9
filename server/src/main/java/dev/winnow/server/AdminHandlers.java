package dev.winnow.server;

import dev.winnow.indexing.backup.BackupStatus;
import java.util.List;
import java.util.Locale;

/** The routes of the server as a whole: aliases, tokens and the backup. */
final class AdminHandlers {

  private record Alias(String alias, String collection) {}

  private AdminHandlers() {}

  static JsonObject listAliases(Exchange exchange) {
    List<Alias> aliases =
        exchange.catalog().aliases().all().entrySet().stream()
            .filter(entry -> exchange.granted().covers(entry.getKey()))
            .map(entry -> new Alias(entry.getKey(), entry.getValue()))
            .toList();
    return json -> json.writePOJOProperty("aliases", aliases);
  }

  static JsonObject putAlias(Exchange exchange, RequestBody request) {
    if (!request.has("collection")) {
      throw Problem.invalid("collection is missing; name the one that the alias is to stand for");
    }
    String alias = exchange.name();
    String collection = exchange.catalog().aliases().put(alias, request.collection);
    exchange.logChange("set alias " + alias + " to collection " + collection);
    return json ->
        json.writeStringProperty("alias", alias).writeStringProperty("collection", collection);
  }

  static JsonObject deleteAlias(Exchange exchange) {
    String alias = exchange.name();
    exchange.catalog().aliases().remove(alias);
    exchange.logChange("dropped alias " + alias);
    return json -> json.writeStringProperty("dropped", alias);
  }

  static JsonObject backup(Exchange exchange) {
    BackupStatus status = exchange.catalog().backupStatus();
    return json ->
        json.writeStringProperty("role", status.role().name().toLowerCase(Locale.ROOT))
            .writeNumberProperty("lag_seconds", status.lagSeconds())
            .writeStringProperty("last_error", status.lastError());
  }

  static JsonObject token(Exchange exchange, Tokens.Issued issued) {
    exchange.output.header("Cache-Control", "no-store");
    return json ->
        json.writeStringProperty("token", issued.token())
            .writeStringProperty("expires_at", issued.expires().toString());
  }
}
