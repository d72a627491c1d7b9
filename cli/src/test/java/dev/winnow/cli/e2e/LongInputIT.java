package dev.winnow.cli.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.winnow.cli.process.Child;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A load's memory, against a server that takes every line and keeps none. */
@Tag("slow")
@EnabledOnOs(OS.LINUX)
final class LongInputIT {
  private static final int DIMENSIONS = 1024;
  private static final int ROWS = 750_000;

  /** Serves as the collection's settings and as the result of any bulk request. */
  private static final byte[] REPLY =
      """
  {"name": "default", "dimensions": 1024, "metric": "cosine", "bits": 1, "count": 0,
   "failed": 0, "errors": [], "lines_applied": 1000000}
  """
          .getBytes(UTF_8);

  @Test
  void aLongPipeStaysUnderOneGibibyteThoughTheHeapMayBeLarger() throws Exception {
    HttpServer sink =
        HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    sink.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
            exchange.sendResponseHeaders(200, REPLY.length);
            exchange.getResponseBody().write(REPLY);
          }
        });
    sink.start();
    ProcessBuilder command =
        Child.winnow(
            "load", "-", "--format", "fvecs", "--url", "127.0.0.1:" + sink.getAddress().getPort());
    // The JVM sizes its heap as on a machine with this much memory.
    command.environment().put("WINNOW_JAVA_OPTS", "-XX:MaxRAM=64g");
    Process load = command.redirectErrorStream(true).start();
    try {
      try (OutputStream pipe = load.getOutputStream()) {
        ByteBuffer row = ByteBuffer.allocate(4 + 4 * DIMENSIONS).order(ByteOrder.LITTLE_ENDIAN);
        row.putInt(DIMENSIONS).putFloat(1);
        for (int i = 0; i < ROWS; i++) {
          pipe.write(row.array());
        }
        String status = Files.readString(Path.of("/proc/" + load.pid() + "/status"));
        long peakKibibytes = Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
        System.out.println("peak resident KiB: " + peakKibibytes);
        assertThat(peakKibibytes).isLessThan(1 << 20);
      }
      assertThat(new String(load.getInputStream().readAllBytes(), UTF_8))
          .contains("Loaded 750,000");
    } finally {
      load.destroyForcibly();
      sink.stop(0);
    }
  }
}
