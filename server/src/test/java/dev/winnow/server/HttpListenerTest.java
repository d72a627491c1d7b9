package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HttpListenerTest {
  @Test
  void stoppingDoesNotInterruptARequestThatIsStillRunning() throws Exception {
    var begun = new CompletableFuture<Boolean>();
    var stopped = new CompletableFuture<Boolean>();
    var interrupted = new CompletableFuture<Boolean>();
    HttpListener listener =
        HttpListener.start(
            new Endpoint(
                "127.0.0.1", InetAddress.getLoopbackAddress(), 0, Duration.ofMinutes(1), null),
            16,
            config ->
                config.routes.get(
                    "/",
                    _ -> {
                      begun.complete(true);
                      stopped.join();
                      interrupted.complete(Thread.currentThread().isInterrupted());
                    }));
    try (var _ = new Wire(listener.port()).head("GET /")) {
      begun.join();
      listener.stop(false);
      stopped.complete(true);
      assertThat(interrupted.join()).isFalse();
    }
  }
}
