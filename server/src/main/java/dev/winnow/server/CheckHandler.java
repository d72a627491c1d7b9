package dev.winnow.server;

import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.check.Finding;
import dev.winnow.server.json.Excerpts;
import dev.winnow.server.json.JsonInput;
import java.io.IOException;
import java.util.List;
import tools.jackson.core.JsonGenerator;

/** The route that verifies a collection's files, and mends them if asked. */
final class CheckHandler {
  private static final List<String> FIELDS = List.of("repair");

  private final Capacity capacity;

  CheckHandler(Capacity capacity) {
    this.capacity = capacity;
  }

  void check(Exchange exchange) throws IOException {
    boolean repair = exchange.receiveJson().parse(CheckHandler::wantsRepair);
    if (repair) {
      exchange.granted().require(Access.WRITE);
    }
    CheckOutcome outcome;
    try (var _ = capacity.longJobs().enter()) {
      outcome =
          exchange.catalog().check(exchange.collectionName(), repair, exchange.caller().hasLeft());
    }
    exchange.reply(200, json -> write(json, outcome));
  }

  private static boolean wantsRepair(JsonInput in) {
    boolean repair = false;
    while (in.nextField(FIELDS) != null) {
      repair = in.bool();
    }
    return repair;
  }

  private static void write(JsonGenerator json, CheckOutcome outcome) {
    json.writeNumberProperty("files", outcome.files());
    json.writeArrayPropertyStart("damaged");
    for (Finding finding : outcome.damaged()) {
      json.writeStartObject()
          .writeStringProperty("file", finding.file())
          .writeStringProperty("detail", Excerpts.ofMessage(finding.detail()))
          .writeEndObject();
    }
    json.writeEndArray();
    json.writeBooleanProperty("repaired", outcome.repaired());
    json.writeNumberProperty("lost", outcome.lost());
    if (outcome.setAside() != null) {
      json.writeBooleanProperty("lost_unknown", outcome.lostUnknown());
      json.writeArrayPropertyStart("lost_ids");
      outcome.lostIds().forEach(json::writeString);
      json.writeEndArray();
      json.writeStringProperty("set_aside", outcome.setAside());
    }
  }
}
