package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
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
            16,
            (_, _, done) -> {
              begun.complete(true);
              stopped.join();
              interrupted.complete(Thread.currentThread().isInterrupted());
              done.succeeded();
              return true;
            });
    try (var _ = new Wire(listener.port()).head("GET /")) {
      begun.join();
      listener.stop(false);
      stopped.complete(true);
      assertThat(interrupted.join()).isFalse();
    }
  }

  @Test
  void atTheLimitOfConnectionsABusyOneMakesRoomWithItsNextReply() throws Exception {
    var listener =
        new HttpListener(
            ServerOptions.builder(Path.of("unused")).port(0).build(),
            16,
            2,
            (_, _, done) -> {
              done.succeeded();
              return true;
            });
    try (var first = new Wire(listener.port())) {
      assertThat(first.head("GET /").reply().header("Connection")).isNull();
      try (var second = new Wire(listener.port())) {
        assertThat(second.head("GET /").reply().header("Connection")).isEqualTo("close");
      }
    } finally {
      listener.stop(true);
    }
  }

  @Test
  @Tag("slow")
  void atTheLimitOfConnectionsIdleOnesMakeRoom() throws Exception {
    var listener =
        new HttpListener(
            ServerOptions.builder(Path.of("unused"))
                .port(0)
                .set(ServerOption.IDLE_TIMEOUT, Duration.ofDays(1))
                .build(),
            16,
            2,
            (_, _, done) -> {
              done.succeeded();
              return true;
            });
    try (var first = new Wire(listener.port())) {
      first.head("GET /").reply().expect(200);
      try (var _ = new Wire(listener.port());
          var third = new Wire(listener.port())) {
        third.head("GET /").reply().expect(200);
      }
      assertThatThrownBy(first::awaitReply).isInstanceOf(EOFException.class);
    } finally {
      listener.stop(true);
    }
  }
}
