package dev.winnow.server;

import java.util.Map;
import tools.jackson.core.JsonGenerator;

/** The routes that decide who reaches which records: aliases and tokens. */
final class AdminHandlers {

  private AdminHandlers() {}

  static JsonObject listAliases(Exchange exchange) {
    Map<String, String> aliases = exchange.catalog().aliases().all();
    return json -> {
      json.writeArrayPropertyStart("aliases");
      aliases.forEach(
          (alias, collection) -> {
            if (exchange.granted().covers(alias)) {
              write(json.writeStartObject(), alias, collection).writeEndObject();
            }
          });
      json.writeEndArray();
    };
  }

  static JsonObject putAlias(Exchange exchange, String target) {
    String alias = exchange.pathPart("alias");
    String collection = exchange.catalog().aliases().put(alias, target);
    return json -> write(json, alias, collection);
  }

  static JsonObject deleteAlias(Exchange exchange) {
    String alias = exchange.pathPart("alias");
    exchange.catalog().aliases().remove(alias);
    return json -> json.writeStringProperty("dropped", alias);
  }

  static JsonObject token(Exchange exchange, Tokens.Issued issued) {
    exchange.header("Cache-Control", "no-store");
    return json ->
        json.writeStringProperty("token", issued.token())
            .writeStringProperty("expires_at", issued.expires().toString());
  }

  static String readAlias(JsonInput in) {
    String collection = in.only("collection", in::string);
    if (collection == null) {
      throw Problem.invalid("collection is missing; name the one that the alias is to stand for");
    }
    return collection;
  }

  private static JsonGenerator write(JsonGenerator json, String alias, String collection) {
    return json.writeStringProperty("alias", alias).writeStringProperty("collection", collection);
  }
}
