package dev.winnow.server;

import dev.winnow.server.json.JsonInput;
import dev.winnow.server.json.Problem;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JsonGenerator;

/** The routes of aliases. */
final class AliasHandlers {
  private static final List<String> FIELDS = List.of("collection");

  private final Capacity capacity;

  AliasHandlers(Capacity capacity) {
    this.capacity = capacity;
  }

  void list(Exchange exchange) throws IOException {
    Map<String, String> aliases = exchange.catalog().aliases().all();
    exchange.reply(
        200,
        json -> {
          json.writeArrayPropertyStart("aliases");
          aliases.forEach(
              (alias, collection) -> {
                if (exchange.granted().covers(alias)) {
                  write(json.writeStartObject(), alias, collection).writeEndObject();
                }
              });
          json.writeEndArray();
        });
  }

  void put(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    String alias = exchange.pathPart("alias");
    String collection;
    try (var _ = capacity.writes().enter()) {
      collection = exchange.catalog().aliases().put(alias, body.parse(AliasHandlers::collection));
    }
    exchange.reply(200, json -> write(json, alias, collection));
  }

  void delete(Exchange exchange) throws IOException {
    exchange.receiveNothing();
    String alias = exchange.pathPart("alias");
    try (var _ = capacity.writes().enter()) {
      exchange.catalog().aliases().remove(alias);
    }
    exchange.reply(200, json -> json.writeStringProperty("dropped", alias));
  }

  private static String collection(JsonInput in) {
    String collection = null;
    while (in.nextField(FIELDS) != null) {
      collection = in.string();
    }
    if (collection == null) {
      throw Problem.invalid("collection is missing; name the one that the alias is to stand for");
    }
    return collection;
  }

  private static JsonGenerator write(JsonGenerator json, String alias, String collection) {
    return json.writeStringProperty("alias", alias).writeStringProperty("collection", collection);
  }
}
