package dev.winnow.server;

import java.io.IOException;

/** The route that makes tokens. */
final class TokenHandler {
  private final Capacity capacity;
  private final Tokens tokens;

  TokenHandler(Capacity capacity, Tokens tokens) {
    this.capacity = capacity;
    this.tokens = tokens;
  }

  void issue(Exchange exchange) throws IOException {
    Exchange.JsonBody body = exchange.receiveJson();
    Tokens.Issued issued;
    // It is short and someone waits for it in order to search, so it must not queue behind writes.
    try (var _ = capacity.searches().enter()) {
      issued = tokens.issue(body.parse(TokenSpec::read));
    }
    exchange.header("Cache-Control", "no-store");
    exchange.reply(
        200,
        json ->
            json.writeStringProperty("token", issued.token())
                .writeStringProperty("expires_at", issued.expires().toString()));
  }
}
