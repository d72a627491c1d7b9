package dev.winnow.cli.soak;

import dev.winnow.client.CollectionSettings;
import dev.winnow.client.WinnowClient;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Creates, switches and deletes one alias, and knows what a restarted server may have for it: the
 * last state that was acknowledged, or the one that was asked for when the server died.
 */
final class AliasLedger {
  private static final String ALIAS = "current";

  /** More than two states, or a lost change would look like one that is under way. Null is none. */
  private static final List<String> STATES = Arrays.asList(null, "red", "green", "blue");

  private int acknowledged;
  private int asked;
  private long changes;

  void prepare(WinnowClient client) {
    STATES.stream()
        .filter(Objects::nonNull)
        .forEach(name -> client.collection(name).create(CollectionSettings.of(1)));
  }

  void change(WinnowClient client) {
    asked = (acknowledged + 1) % STATES.size();
    if (STATES.get(asked) == null) {
      client.deleteAlias(ALIAS);
    } else {
      client.setAlias(ALIAS, STATES.get(asked));
    }
    acknowledged = asked;
    changes++;
  }

  long acknowledgedChanges() {
    return changes;
  }

  void verify(WinnowClient client) {
    String listed = client.aliases().get(ALIAS);
    int found = STATES.indexOf(listed);
    Soak.check(
        found == acknowledged || found == asked,
        "the alias stands for %s, not %s".formatted(listed, STATES.get(acknowledged)));
    // A file that was torn would be left out of the list, but makes this lookup fail.
    var through = client.collection(ALIAS);
    String served = through.exists() ? through.info().name() : null;
    Soak.check(Objects.equals(served, listed), "the alias serves " + served + ", not " + listed);
    acknowledged = found;
    asked = found;
  }
}
