package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;

import dev.winnow.loadgen.traffic.SearchConnection.Reply;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Sends searches at a pace and times them. One thread calls it; the connections stay open from one
 * run to the next, so that warm-up pays for opening them.
 *
 * <p>In an open loop the nth search is due at n / rate. Whichever sender is free takes the next
 * number and sleeps until then. If the server stalls, no sender is free and the numbers fall behind
 * the clock, but each is still timed from when it was due:
 *
 * <pre>
 * due       |   |   |   |   |   |
 * server    -- [    stall    ]------
 * latency   -   ---------------
 *                   ------------
 *                       ---------
 * </pre>
 *
 * A run ends within its duration and two timeouts: one to wait for a connection, one for the reply.
 */
final class Driver implements AutoCloseable {
  /** A sleep overshoots by the kernel's timer slack and a wake-up, so its last stretch is spun. */
  private static final long SPIN_NANOS = 150_000;

  private static final long WATCH_MILLIS = 100;
  private static final long RECONNECT_PAUSE_NANOS = 10_000_000;
  private static final String UNREADABLE = "the reply is not what a Winnow server sends";

  private final List<byte[]> requests;
  private final List<SearchConnection> connections;
  private final long timeoutNanos;
  private final Consumer<String> progress;

  /** Carried across runs, so that measuring starts on queries that warm-up has not cached. */
  private long firstQuery;

  Driver(
      List<SearchConnection> connections,
      List<byte[]> requests,
      Duration timeout,
      Consumer<String> progress) {
    this.connections = connections;
    this.requests = requests;
    this.timeoutNanos = timeout.toNanos();
    this.progress = progress;
  }

  /** Sends so many searches a second, or at a rate of 0 each as the last one's reply comes. */
  Measurement run(String label, double rate, Duration duration) throws InterruptedException {
    Run run = new Run(rate, duration.toNanos());
    ExecutorService senders =
        Executors.newThreadPerTaskExecutor(Thread.ofPlatform().daemon().name("loadgen").factory());
    try {
      var results = connections.stream().map(c -> senders.submit(() -> run.send(c))).toList();
      senders.shutdown();
      // Far enough ahead for every sender to be awake when the first search is due.
      run.start = System.nanoTime() + 20_000_000 + 200_000L * connections.size();
      run.started.countDown();
      for (int tick = 0; !senders.awaitTermination(WATCH_MILLIS, TimeUnit.MILLISECONDS); tick++) {
        connections.forEach(SearchConnection::abortIfOverdue);
        if (tick % 5 == 0) {
          progress.accept(run.describe(label));
        }
      }
      for (Future<Long> cpuNanos : results) {
        run.measurement.recordCpu(cpuNanos.get());
      }
    } catch (ExecutionException e) {
      throw new IllegalStateException("the load generator failed: " + e.getCause(), e);
    } finally {
      senders.shutdownNow();
    }
    firstQuery += run.measurement.requests();
    return run.measurement;
  }

  @Override
  public void close() {
    connections.forEach(SearchConnection::abort);
  }

  private final class Run {
    final Measurement measurement;
    final long durationNanos;
    final double intervalNanos;
    final AtomicLong next = new AtomicLong();
    final CountDownLatch started = new CountDownLatch(1);
    long start;

    Run(double rate, long durationNanos) {
      this.durationNanos = durationNanos;
      measurement = new Measurement(rate, durationNanos, requests.size());
      intervalNanos = rate > 0 ? 1e9 / rate : 0;
    }

    long now() {
      return System.nanoTime() - start;
    }

    String describe(String label) {
      Measurement m = measurement;
      String time = format("%d/%.0f s", Math.max(0, now() / 1_000_000_000), Math.ceil(m.seconds()));
      String latency =
          format("p50 %s ms, p99 %s ms", number(m.latencyMs(50)), number(m.latencyMs(99)));
      return format(
          "%s %s: %,d searches, %s, %,d errors", label, time, m.requests(), latency, m.errors());
    }

    /** Returns the processor time that this sender used. */
    long send(SearchConnection connection) throws InterruptedException {
      started.await();
      long cpuBefore = cpuNanos();
      if (intervalNanos > 0) {
        openLoop(connection);
      } else {
        closedLoop(connection);
      }
      return cpuNanos() - cpuBefore;
    }

    private void openLoop(SearchConnection connection) throws InterruptedException {
      while (!Thread.currentThread().isInterrupted()) {
        long number = next.getAndIncrement();
        long due = (long) (number * intervalNanos);
        if (due >= durationNanos) {
          return;
        }
        long now = now();
        if (now <= due) {
          sleepUntil(due);
          measurement.recordLag(now() - due);
          search(connection, number, due);
        } else {
          measurement.recordQueued();
          if (now - due < timeoutNanos) {
            search(connection, number, due);
          } else {
            measurement.recordLatency(due, now);
            measurement.recordError(due, "not_sent", "no connection came free in time");
          }
        }
      }
    }

    private void closedLoop(SearchConnection connection) throws InterruptedException {
      sleepUntil(0);
      // Every client sends at least one search, even if the run has ended before its thread starts.
      long due = now();
      do {
        long replied = search(connection, next.getAndIncrement(), due);
        due = now();
        measurement.recordLag(due - replied);
      } while (due < durationNanos && !Thread.currentThread().isInterrupted());
    }

    /** Returns when the reply's last byte came. */
    private long search(SearchConnection connection, long number, long due) {
      int query = (int) ((firstQuery + number) % requests.size());
      SearchConnection.Response response;
      try {
        response = connection.send(requests.get(query));
      } catch (IOException e) {
        recordFailure(due, e);
        return now();
      }
      long replied = now();
      int status = response.status();
      Reply reply = Reply.parse(response.body());
      List<Reply.Hit> hits = reply.hits();
      if (status == 200 && hits != null) {
        measurement.recordAnswer(due, replied, reply);
        measurement.hitCounts(query).add(hits);
      } else {
        if (status == 504) {
          measurement.recordLatency(due, replied);
        }
        String kind = status == 200 ? "bad_reply" : "http_" + status;
        measurement.recordError(due, kind, Objects.requireNonNullElse(reply.detail(), UNREADABLE));
      }
      return replied;
    }

    private void recordFailure(long due, IOException e) {
      String detail = String.valueOf(e.getMessage());
      if (e instanceof SocketTimeoutException) {
        measurement.recordLatency(due, now());
        measurement.recordError(due, "timeout", detail);
      } else {
        measurement.recordError(due, "connection", detail);
        // A dead server refuses at once, and would otherwise be dialled in a tight loop.
        LockSupport.parkNanos(RECONNECT_PAUSE_NANOS);
      }
    }

    private void sleepUntil(long time) throws InterruptedException {
      // At high rates the spinning is cut, so that it never takes much of a core.
      long spin = Math.min(SPIN_NANOS, (long) (intervalNanos / 5));
      for (long left; (left = time - now()) > 0; ) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        } else if (left > spin) {
          LockSupport.parkNanos(left - spin);
        } else {
          Thread.onSpinWait();
        }
      }
    }
  }

  private static long cpuNanos() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }
}
