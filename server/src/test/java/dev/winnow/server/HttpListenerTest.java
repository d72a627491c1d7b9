package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HttpListenerTest {
  @Test
  void stoppingDoesNotInterruptARequestThatIsStillRunning() throws Exception {
    var begun = new CompletableFuture<Boolean>();
    var stopped = new CompletableFuture<Boolean>();
    var interrupted = new CompletableFuture<Boolean>();
    HttpListener listener =
        new HttpListener(
            ServerOptions.builder(Path.of("unused")).port(0).build(),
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
