package dev.winnow.server;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lines that say when collections, aliases and the server itself came and went, and by whom.
 */
final class ChangeLog {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeLog.class);

  private ChangeLog() {}

  /** Logs a change that is done. The names in it have been accepted, so they need no escaping. */
  static void done(Exchange exchange, String change) {
    LOG.info("{}; by {} from {}", change, exchange.granted().kind(), exchange.clientAddress());
  }

  static void created(Exchange exchange) {
    done(exchange, "created collection " + exchange.collectionName());
  }

  static void stopping() {
    LOG.info("stopping");
  }

  static void stopped() {
    LOG.info("stopped");
  }
}
