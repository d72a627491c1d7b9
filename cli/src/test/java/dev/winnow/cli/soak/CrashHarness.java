package dev.winnow.cli.soak;

import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.cli.soak.Ledger.Line;
import dev.winnow.cli.soak.Ledger.Version;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.ConnectionException;
import dev.winnow.client.Hit;
import dev.winnow.client.Refresh;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.Write;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.lucene.util.IOUtils;

/**
 * Kills a server with SIGKILL while three clients write and a fourth switches an alias, again and
 * again on one directory, and checks every record after each restart. With a backup, each kill also
 * takes the disk, and a follower takes over.
 *
 * <p>A kill at a random time would seldom land in a merge or a commit, so rounds take turns to wait
 * for each {@link Moment}. What was really under way is then observed, not assumed. The seed fixes
 * the writes, though not the timing.
 */
final class CrashHarness {
  private static final List<Moment> AIMS = List.of(Moment.values());

  /** From this many rounds on, a class archive saves more time than it takes to write. */
  private static final int ROUNDS_WORTH_AN_ARCHIVE = 8;

  private final Path work;
  private final String backup;
  private final SplittableRandom random;
  private final Consumer<String> progress;
  private final List<Ledger> ledgers = new ArrayList<>();
  private final AliasLedger alias = new AliasLedger();
  private final Map<Moment, Integer> hits = new EnumMap<>(Moment.class);
  private final AtomicInteger unanswered = new AtomicInteger();
  private final AtomicInteger answered = new AtomicInteger();
  private volatile boolean killing;
  private long startNanos;
  private Path data;

  /** These servers die too young to repay the optimising compiler or a concurrent collector. */
  private String jvmFlags =
      "-Xmx512m -Xmn24m -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=4 -XX:+UseSerialGC";

  CrashHarness(Path data, long seed, Consumer<String> progress) {
    this(data, null, seed, progress);
  }

  /** Takes the URL of a backup that does not exist yet, or null for none. */
  CrashHarness(Path work, String backup, long seed, Consumer<String> progress) {
    this.work = work;
    this.backup = backup;
    data = backup == null ? work : work.resolve("first");
    this.random = new SplittableRandom(seed);
    this.progress = progress;
    for (String writer : List.of("a-", "b-", "c-")) {
      ledgers.add(new Ledger(writer, random.split()));
    }
  }

  /**
   * Runs this many rounds, and up to as many again for the moments that no kill has yet hit.
   * Returns the number of kills that hit each moment.
   */
  Map<Moment, Integer> run(int rounds) throws Exception {
    if (rounds >= ROUNDS_WORTH_AN_ARCHIVE) {
      archiveClasses();
    }
    for (int round = 0; round < 2 * rounds; round++) {
      List<Moment> missed = AIMS.stream().filter(aim -> !hits.containsKey(aim)).toList();
      if (round >= rounds && missed.isEmpty()) {
        break;
      }
      Moment aim = round < rounds ? AIMS.get(round % AIMS.size()) : missed.getFirst();
      Set<Moment> hit = aim == Moment.RECOVERY ? killWhileStarting() : killWhileWriting(aim);
      hit.forEach(moment -> hits.merge(moment, 1, Integer::sum));
      progress.accept("round " + (round + 1) + ": aimed at " + aim + ", hit " + hit);
    }
    try (ServerProcess server = new ServerProcess(serve())) {
      verify(server.collection());
      alias.verify(server.client());
      server.stop();
    }
    return hits;
  }

  /** Most of a round is the loading of classes. A server that stops in peace can archive them. */
  private void archiveClasses() throws Exception {
    Path archive = Files.createTempFile("winnow-classes-", ".jsa");
    archive.toFile().deleteOnExit();
    String plain = jvmFlags;
    jvmFlags = plain + " -XX:ArchiveClassesAtExit=" + archive;
    try (ServerProcess server = new ServerProcess(serve())) {
      prepare(server);
      for (int i = 0; i < 20; i++) {
        write(server, ledgers.getFirst(), random);
      }
      server.collection().compact();
      verify(server.collection());
      server.stop();
    }
    jvmFlags =
        plain
            + " -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0 -XX:SharedArchiveFile="
            + archive;
  }

  private void prepare(ServerProcess server) {
    alias.prepare(server.client());
    server.collection().create(CollectionSettings.of(new Version(0, 0).vector().length));
  }

  long acknowledgedAliasChanges() {
    return alias.acknowledgedChanges();
  }

  long acknowledgedLines() {
    return ledgers.stream().mapToLong(Ledger::acknowledgedLines).sum();
  }

  private ProcessBuilder serve() {
    return backup == null ? serve(data) : serve(data, "--backup", backup, "--backup-wait");
  }

  private ProcessBuilder serve(Path data, String... options) {
    ProcessBuilder serve =
        ServerProcess.serve(data, "512m", "--commit-interval", "300ms", "--warm-up", "0s");
    serve.command().addAll(List.of(options));
    if (System.getenv("WINNOW_JAVA_OPTS") == null) {
      serve.environment().put("WINNOW_JAVA_OPTS", jvmFlags);
    }
    return serve;
  }

  private Set<Moment> killWhileStarting() throws Exception {
    try (Child child = new Child(serve())) {
      if (backup == null) {
        // Recovery has begun once the index is mapped.
        child.until("recovery begin", () -> hasMappedData(child.pid()) || !child.out().isEmpty());
      } else {
        child.until(
            "the takeover begin",
            () -> child.err().contains("Taking over") || !child.out().isEmpty());
      }
      Thread.sleep(random.nextLong(1 + startNanos / (backup == null ? 10_000_000 : 4_000_000)));
      child.kill();
      return child.out().isEmpty() ? Set.of(Moment.RECOVERY) : Set.of();
    }
  }

  private boolean hasMappedData(long pid) {
    try {
      return Files.readString(Path.of("/proc/" + pid, "maps")).contains(data.toRealPath() + "/");
    } catch (IOException ended) {
      return false;
    }
  }

  private Set<Moment> killWhileWriting(Moment aim) throws Exception {
    Path standby = backup == null ? null : Files.createTempDirectory(work, "follower-");
    Set<Moment> hit = killWhileWriting(aim, standby);
    if (standby != null) {
      IOUtils.rm(data);
      data = standby;
    }
    return hit;
  }

  private Set<Moment> killWhileWriting(Moment aim, Path standby) throws Exception {
    FutureTask<ServerProcess> following =
        new FutureTask<>(
            () -> standby == null ? null : new ServerProcess(serve(standby, "--follow", backup)));
    if (acknowledgedLines() > 0) {
      Thread.ofPlatform().start(following); // There is a backup, so it starts beside the takeover.
    }
    // The server closes first, which is what ends the clients if a check fails.
    try (ExecutorService threads = Executors.newCachedThreadPool();
        ServerProcess server = started(serve());
        ServerProcess follower = finish(following)) {
      CollectionClient collection = server.collection();
      if (acknowledgedLines() == 0) {
        prepare(server);
      }
      verify(collection);
      alias.verify(server.client());

      killing = false;
      answered.set(0);
      unanswered.set(0);
      List<Future<?>> clients = new ArrayList<>();
      for (Ledger ledger : ledgers) {
        SplittableRandom own = random.split();
        clients.add(threads.submit(() -> untilKilled(() -> write(server, ledger, own))));
      }
      clients.add(threads.submit(() -> untilKilled(() -> alias.change(server.client()))));
      int warm = random.nextInt(4, 16);
      server.child().until("writes", () -> answered.get() >= warm || anyEnded(clients));
      if (aim == Moment.MERGE && random.nextBoolean()) {
        clients.add(threads.submit(() -> untilKilled(collection::compact)));
      }
      Set<Moment> hit = killAt(aim, server.child(), clients);
      for (Future<?> client : clients) {
        client.get();
      }
      if (follower != null) {
        Soak.check(
            follower.metric("winnow_backup_failures_total") == 0,
            "the follower failed:\n" + follower.child().err());
      }
      return hit;
    }
  }

  /** Runs the task here, unless another thread has begun it. */
  private static <T> T finish(FutureTask<T> task) throws Exception {
    task.run();
    return task.get();
  }

  private ServerProcess started(ProcessBuilder command) throws Exception {
    long start = System.nanoTime();
    ServerProcess server = new ServerProcess(command);
    startNanos = System.nanoTime() - start;
    return server;
  }

  private Set<Moment> killAt(Moment aim, Child server, List<Future<?>> clients) throws Exception {
    Path log = data.resolve("collections/default/log");
    Callable<Boolean> underWay =
        switch (aim) {
          case MERGE -> () -> Moment.isMerging(server.pid());
          case COMMIT -> () -> Moment.isCommitting(log);
          case WRITE, RECOVERY -> () -> unanswered.get() > 0;
        };
    // Looking at random intervals finds the moment at a random depth.
    long deadline = System.nanoTime() + Child.PATIENCE.toNanos();
    do {
      Thread.sleep(random.nextInt(60));
      Soak.check(System.nanoTime() - deadline < 0, "never saw a " + aim);
      Soak.check(server.isAlive(), "the server died by itself:\n" + server.err());
    } while (!underWay.call() && !anyEnded(clients));

    Set<Moment> hit = EnumSet.noneOf(Moment.class);
    if (Moment.isMerging(server.pid())) {
      hit.add(Moment.MERGE);
    }
    if (unanswered.get() > 0) {
      hit.add(Moment.WRITE);
    }
    killing = true;
    server.kill();
    if (Moment.isCommitting(log)) {
      hit.add(Moment.COMMIT);
    }
    return hit;
  }

  private static boolean anyEnded(List<Future<?>> clients) {
    return clients.stream().anyMatch(Future::isDone);
  }

  private void untilKilled(Runnable request) {
    try {
      while (!killing) {
        request.run();
      }
    } catch (ConnectionException | UncheckedIOException e) {
      if (!killing) {
        throw e;
      }
    }
  }

  private void write(ServerProcess server, Ledger ledger, SplittableRandom own) {
    // Each refresh leaves a small segment, and those are what keep merges coming.
    boolean refresh = own.nextBoolean();
    Runnable request;
    if (own.nextInt(3) == 0) {
      Ledger.ChangeByFilter change = ledger.nextChangeByFilter();
      request = () -> server.post("/" + change.route() + "?refresh=" + refresh, change.body());
    } else {
      List<Line> batch = ledger.nextBatch(own.nextInt(1, own.nextBoolean() ? 10 : 300));
      List<Write> writes = batch.stream().map(Line::write).toList();
      request = () -> server.collection().bulk(writes, refresh ? Refresh.NOW : Refresh.LATER);
    }
    unanswered.incrementAndGet();
    request.run();
    unanswered.decrementAndGet();
    ledger.acknowledge();
    answered.incrementAndGet();
  }

  private void verify(CollectionClient collection) {
    Map<String, Version> found;
    try (Stream<StoredRecord> records = collection.records()) {
      found = Ledger.audit(records, ledgers);
    }
    Soak.check(collection.count() == found.size(), "the count disagrees with the export");
    // An export reads only the full vectors. A search shows that the codes and graph survived too.
    for (String id : found.keySet().stream().limit(3).toList()) {
      List<Hit> nearest =
          collection.search(SearchRequest.near(found.get(id).vector()).ef(500)).hits();
      Soak.check(nearest.stream().anyMatch(hit -> hit.id().equals(id)), "unsearchable: " + id);
    }
  }
}
