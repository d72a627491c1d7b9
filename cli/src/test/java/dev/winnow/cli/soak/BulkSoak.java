package dev.winnow.cli.soak;

import dev.winnow.cli.GeneratedVectors;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.StoredRecord;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "bulk", description = "Four clients stream 2 GB into a 512 MB heap.")
final class BulkSoak extends Soak.Run {
  private static final int CLIENTS = 4;

  @Option(names = "--megabytes", defaultValue = "2048", description = "NDJSON to send, in MiB.")
  long megabytes;

  @Option(names = "--heap", defaultValue = "512m", description = "The server's heap.")
  String heap;

  @Override
  void run(Path directory) throws Exception {
    GeneratedVectors vectors = new GeneratedVectors(1024);
    try (ServerProcess server = ServerProcess.start(directory, heap)) {
      SoakLoader loader = new SoakLoader(server.collection(), vectors::row);
      // Row 0 has the shortest line, so at least the stated size is sent.
      int count = (int) Math.ceilDiv(megabytes << 20, loader.upsert(0).toString().length() + 1);
      long start = System.nanoTime();
      int refusals = loader.load(count, CLIENTS);
      System.out.printf(
          "%d clients sent %,d MiB, %,d records, in %.0f s to a %s heap; %d replies were 429%n",
          CLIENTS, megabytes, count, (System.nanoTime() - start) / 1e9, heap, refusals);
      verify(server.collection(), vectors, count);
      System.out.println("Every record is there once, bit for bit");
      server.stop();
    }
  }

  private static void verify(CollectionClient collection, GeneratedVectors vectors, int count) {
    Soak.check(collection.count() == count, "the count is not " + count);
    BitSet seen = new BitSet(count);
    try (Stream<StoredRecord> records = collection.records()) {
      records.forEach(
          record -> {
            int row = Integer.parseInt(record.id());
            Soak.check(row < count && !seen.get(row), "phantom or duplicate: " + row);
            Soak.check(
                Arrays.equals(vectors.row(row), record.vector().orElseThrow()), "altered: " + row);
            seen.set(row);
          });
    }
    Soak.check(seen.cardinality() == count, "missing: " + seen.nextClearBit(0));
  }
}
