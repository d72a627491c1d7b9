package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.server.SchedulingPolicy.Job;
import dev.winnow.server.SchedulingPolicy.State;
import dev.winnow.server.SchedulingPolicy.Work;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two cores for ten seconds of a simulated clock. */
class SchedulingPolicyTest {
  private static final long MS = 1_000_000;
  private static final long END = 10_000 * MS;

  private record Event(long time, Runnable action) {}

  private final Queue<Event> events = new PriorityQueue<>(Comparator.comparingLong(Event::time));
  private final SchedulingPolicy policy =
      new SchedulingPolicy(2, 8, 256, job -> ((Read) job).decided());
  private long now;

  /** What became of one source's reads, up to the end of the arrivals. */
  private static final class Tally {
    final List<Long> latencies = new ArrayList<>();
    long busyNanos;
    int lost;

    long p99() {
      return latencies.stream().sorted().toList().get(latencies.size() * 99 / 100);
    }
  }

  private final class Read extends Job {
    final Tally tally;
    long remaining;
    long slice = firstSlice();

    Read(Work work, String token, long cost, long timeout, Tally tally) {
      super(work, token, now, timeout > 0 ? timeout : 2_000 * MS, timeout > 0);
      this.tally = tally;
      remaining = cost;
    }

    void send() {
      policy.arrive(this, now);
      at(
          now + patience,
          () -> {
            if (state == State.WAITING || (state == State.PAUSED && hasDeadline)) {
              end(false);
            }
          });
    }

    void decided() {
      if (state != State.RUNNING) {
        tally.lost++;
        return;
      }
      assertThat(policy.running()).isLessThanOrEqualTo(policy.limit());
      long step = Math.min(remaining, slice);
      slice = SchedulingPolicy.SLICE_NANOS;
      at(
          now + step,
          () -> {
            remaining -= step;
            tally.busyNanos += now < END ? step : 0;
            boolean late = hasDeadline && timeLeft(now) < 0;
            if (late || remaining == 0) {
              end(!late);
            } else {
              policy.offerTurn(this, now);
            }
          });
    }

    void end(boolean answered) {
      policy.leave(this, now, answered);
      if (!answered) {
        tally.lost++;
      } else if (now < END) {
        tally.latencies.add(now - arrived);
      }
    }
  }

  private void at(long time, Runnable action) {
    events.add(new Event(time, action));
  }

  /** Poisson arrivals that would keep {@code load} cores busy. */
  private Tally offer(long seed, Work work, String token, double load, long cost, long timeout) {
    var random = new SplittableRandom(seed);
    Tally tally = new Tally();
    for (long time = 0; time < END; time += (long) (random.nextExponential() * cost / load)) {
      long own = random.nextLong(cost / 2, cost * 3 / 2);
      at(time, () -> new Read(work, token, own, timeout, tally).send());
    }
    return tally;
  }

  private void run() {
    for (Event event; (event = events.poll()) != null; ) {
      now = event.time();
      event.action().run();
      assertThat(policy.queued()).isLessThanOrEqualTo(256);
    }
    assertThat(policy.running() + policy.queued()).isZero();
  }

  private static Work searches(String collection) {
    return new Work(collection, "search");
  }

  @ParameterizedTest
  @CsvSource({"1,3,0", "2,10,0", "3,3,20", "4,10,20", "5,30,20", "6,10,500"})
  void overloadIsAnsweredNearCapacity(long seed, int excess, long timeoutMillis) {
    Tally tally = offer(seed, searches("a"), "", 2 * excess, 5 * MS, timeoutMillis * MS);
    run();
    assertThat(tally.latencies).hasSizeGreaterThan((int) (0.95 * 2 * END / (5 * MS)));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void belowCapacityNothingIsRefused(long seed) {
    Tally tally = offer(seed, searches("a"), "", 1.4, 5 * MS, 100 * MS);
    run();
    assertThat(tally.lost).isZero();
  }

  @ParameterizedTest
  @CsvSource({"1,light,mine,search", "2,heavy,other,batch", "3,heavy,mine,search"})
  void smallReadsPassAFloodOfLongOnes(long seed, String collection, String token, String kind) {
    offer(seed, new Work("heavy", "batch"), "mine", 400, 1_000 * MS, 0);
    Tally light = offer(-seed, new Work(collection, kind), token, 0.05, MS / 2, 0);
    run();
    assertThat(light.lost).isZero();
    assertThat(light.p99()).isLessThan(6 * MS);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void timeIsSharedAmongCollectionsAndThenTheirTokens(long seed) {
    Tally alone = offer(seed, searches("a"), "", 4, MS, 0);
    Tally first = offer(seed + 10, searches("b"), "first", 20, 50 * MS, 0);
    Tally second = offer(seed + 20, searches("b"), "second", 4, 5 * MS, 0);
    run();
    assertThat((double) alone.busyNanos / END).isBetween(0.9, 1.1);
    assertThat((double) first.busyNanos / END).isBetween(0.4, 0.6);
    assertThat((double) second.busyNanos / END).isBetween(0.4, 0.6);
  }

  @Test
  void outliersDoNotBlockTheirLane() {
    Tally usual = offer(1, searches("a"), "", 0.2, MS, 0);
    for (int i = 0; i < 2; i++) {
      at(END / 4, () -> new Read(searches("a"), "", 3_000 * MS, 0, new Tally()).send());
    }
    run();
    assertThat(usual.lost).isZero();
    assertThat(usual.p99()).isLessThan(10 * MS);
  }

  @Test
  void whatCannotMeetItsDeadlineIsRefusedOnArrivalButOnlyIfTheCoresAreBusy() {
    new Read(searches("a"), "", 50 * MS, 0, new Tally()).send();
    run();
    List<State> states = new ArrayList<>();
    for (long timeout : new long[] {10, 10, 10, 100}) {
      Read read = new Read(searches("a"), "", 50 * MS, timeout * MS, new Tally());
      read.send();
      states.add(read.state);
    }
    assertThat(states).containsExactly(State.RUNNING, State.RUNNING, State.HOPELESS, State.WAITING);
  }

  @Test
  void whatWouldWaitPastItsDeadlineIsRefusedOnArrival() {
    new Read(searches("a"), "", 50 * MS, 0, new Tally()).send();
    run();
    List<State> states = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Read read = new Read(searches("a"), "", 50 * MS, 110 * MS, new Tally());
      read.send();
      states.add(read.state);
    }
    assertThat(states.subList(2, 6)).containsOnly(State.WAITING);
    assertThat(states.subList(6, 8)).containsOnly(State.HOPELESS);
  }

  @Test
  void aShortDeadlineGoesBeforeAStandingQueueOfJobsWithout() {
    Tally patient = new Tally();
    for (int i = 0; i < 250; i++) {
      new Read(searches("a"), "", 15 * MS, 0, patient).send();
    }
    Tally hurried = new Tally();
    at(1_100 * MS, () -> new Read(searches("a"), "", 15 * MS, 100 * MS, hurried).send());
    run();
    assertThat(hurried.latencies).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"0,2", "5,4", "10,8"})
  void moreRunOnlyWhileTheyWaitForTheDisk(long diskMillis, int limit) {
    for (int i = 0; i < 200; i++) {
      policy.observe(10 * MS, diskMillis * MS);
    }
    assertThat(policy.limit()).isEqualTo(limit);
    for (int i = 0; i < 200; i++) {
      policy.observe(10 * MS, 0);
    }
    assertThat(policy.limit()).isEqualTo(2);
  }
}
