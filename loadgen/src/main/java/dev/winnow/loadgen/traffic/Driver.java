package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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
  private static final long IDLE = Long.MAX_VALUE;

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

  Measurement run(String label, Pace pace, Duration duration) throws InterruptedException {
    Run run = new Run(pace, duration.toNanos());
    List<Run.Sender> senders = connections.stream().map(c -> run.new Sender(c)).toList();
    try {
      senders.forEach(sender -> sender.thread.start());
      // Far enough ahead for every sender to be awake when the first search is due.
      run.start = System.nanoTime() + 20_000_000 + 200_000L * senders.size();
      run.started.countDown();
      for (int tick = 0; !run.finished.await(WATCH_MILLIS, TimeUnit.MILLISECONDS); tick++) {
        senders.forEach(Run.Sender::abortIfOverdue);
        if (tick % 5 == 0) {
          progress.accept(run.describe(label));
        }
      }
    } finally {
      senders.forEach(sender -> sender.thread.interrupt());
    }
    if (run.failure != null) {
      throw new IllegalStateException("the load generator failed: " + run.failure, run.failure);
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
    final CountDownLatch finished = new CountDownLatch(connections.size());
    long start;
    volatile @Nullable Throwable failure;

    Run(Pace pace, long durationNanos) {
      this.durationNanos = durationNanos;
      measurement = new Measurement(pace, durationNanos, requests.size());
      intervalNanos = pace.isOpen() ? 1e9 / pace.rate() : 0;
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

    final class Sender {
      final Thread thread = Thread.ofPlatform().daemon().name("loadgen").unstarted(this::work);
      private final SearchConnection connection;
      private volatile long sentAt = IDLE;

      Sender(SearchConnection connection) {
        this.connection = connection;
      }

      /** A socket's own timeout would not end a reply that keeps trickling in. */
      void abortIfOverdue() {
        if (sentAt < now() - timeoutNanos) {
          connection.abort();
        }
      }

      private void work() {
        try {
          started.await();
          long cpuBefore = cpuNanos();
          if (intervalNanos > 0) {
            openLoop();
          } else {
            closedLoop();
          }
          measurement.recordCpu(cpuNanos() - cpuBefore);
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        } catch (RuntimeException | Error e) {
          failure = e;
        } finally {
          finished.countDown();
        }
      }

      private void openLoop() throws InterruptedException {
        while (!thread.isInterrupted()) {
          long number = next.getAndIncrement();
          long due = (long) (number * intervalNanos);
          if (due >= durationNanos) {
            return;
          }
          long now = now();
          if (now <= due) {
            sleepUntil(due);
            measurement.recordLag(now() - due);
            search(number, due);
          } else {
            measurement.recordQueued();
            if (now - due < timeoutNanos) {
              search(number, due);
            } else {
              measurement.recordLatency(due, now);
              measurement.recordError(due, "not_sent", "no connection came free in time");
            }
          }
        }
      }

      private void closedLoop() throws InterruptedException {
        sleepUntil(0);
        // Every client sends at least one search, even if the run has ended before its thread
        // starts.
        long due = now();
        do {
          long replied = search(next.getAndIncrement(), due);
          due = now();
          measurement.recordLag(due - replied);
        } while (due < durationNanos && !thread.isInterrupted());
      }

      /** Returns when the reply's last byte came. */
      private long search(long number, long due) {
        int query = (int) ((firstQuery + number) % requests.size());
        SearchConnection.Response response;
        sentAt = now();
        try {
          response = connection.send(requests.get(query));
        } catch (IOException e) {
          sentAt = IDLE;
          recordFailure(due, e);
          return now();
        }
        long replied = now();
        sentAt = IDLE;
        int status = response.status();
        SearchReply reply = SearchReply.parse(response.body());
        List<SearchReply.Hit> hits = reply.hits();
        if (status == 200 && hits != null) {
          measurement.recordAnswer(due, replied, reply);
          measurement.hitCounts(query).add(hits);
        } else {
          if (status == 504) {
            measurement.recordLatency(due, replied);
          }
          String kind = status == 200 ? "bad_reply" : "http_" + status;
          measurement.recordError(
              due, kind, Objects.requireNonNullElse(reply.detail(), UNREADABLE));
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
  }

  private static long cpuNanos() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }
}
