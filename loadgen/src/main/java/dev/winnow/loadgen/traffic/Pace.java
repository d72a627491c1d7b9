package dev.winnow.loadgen.traffic;

/**
 * When searches are sent. In an open loop they fall due at even intervals whatever the server does,
 * and latency counts from then. In a closed loop each client sends on getting its last reply.
 *
 * @param rate searches a second, or 0 for a closed loop
 * @param connections threads, each with a connection of its own
 */
record Pace(double rate, int connections) {
  boolean isOpen() {
    return rate > 0;
  }
}
