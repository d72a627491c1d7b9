package dev.winnow.client;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** What a check of a collection's files found, and what a repair did about it. */
public final class CheckResult extends Reply {
  CheckResult(JsonNode body) {
    super(body);
  }

  /** How many files were verified. */
  public int files() {
    return body.path("files").asInt(0);
  }

  /** The files that were damaged, before any repair. Empty if all is well. */
  public List<DamagedFile> damaged() {
    return WireJson.list(body.path("damaged"), WireJson.as(DamagedFile.class));
  }

  /** Whether there was damage and a repair has removed all of it. */
  public boolean repaired() {
    return body.path("repaired").asBoolean(false);
  }

  /** The records that a repair could not keep. */
  public long lost() {
    return body.path("lost").asLong(0);
  }

  /** Whether part of the log is gone, so that recent writes beyond {@link #lost()} may be too. */
  public boolean lostUnknown() {
    return body.path("lost_unknown").asBoolean(false);
  }

  /** The first 1,000 lost records whose ids are known. */
  public List<String> lostIds() {
    return WireJson.list(body.path("lost_ids"), JsonNode::asString);
  }

  /** Where a repair put the damaged files, within the collection's directory on the server. */
  public Optional<String> setAside() {
    return body.path("set_aside").stringValueOpt();
  }

  /** A file, by its path within the collection's directory, and what is wrong with it. */
  public record DamagedFile(String file, String detail) {}
}
