package dev.winnow.server;

import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Where and how the server listens.
 *
 * @param host the address as the user spelled it, for messages
 * @param port 0 for any free port
 * @param tls null for plain HTTP
 */
record Endpoint(
    String host, InetAddress address, int port, Duration idleTimeout, @Nullable TlsFiles tls) {}
