package dev.winnow.indexing.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** What a backup assumes of every store. */
final class ObjectStoreTest {
  abstract static class Contract {
    ObjectStore store;

    abstract URI url();

    @BeforeEach
    void open() throws IOException {
      store = ObjectStore.at(url());
      store.prepare(List.of("a", "ab"));
    }

    @AfterEach
    void close() {
      store.close();
    }

    @Test
    void anObjectIsThereFromItsPutToItsDelete() throws IOException {
      byte[] part = new byte[Blobs.PART_BYTES];
      new Random(1).nextBytes(part);
      assertThat(store.get("a/x")).isNull();
      store.put("a/x", new byte[1]);
      store.put("a/x", part);
      assertThat(store.exists("a/x")).isTrue();
      assertThat(Arrays.equals(store.get("a/x"), part)).isTrue();
      store.delete("a/x");
      store.delete("a/x");
      assertThat(store.exists("a/x")).isFalse();
    }

    @Test
    void ofRacingCreatesOneWins() throws Exception {
      ObjectStore patient = new PatientStore(store);
      try (ExecutorService threads = Executors.newCachedThreadPool()) {
        for (int round = 0; round < 10; round++) {
          String key = "a/" + round;
          List<Callable<Boolean>> racers =
              IntStream.range(0, 4)
                  .<Callable<Boolean>>mapToObj(
                      i -> () -> patient.create(key, new byte[] {(byte) i}))
                  .toList();
          List<Boolean> won = threads.invokeAll(racers).stream().map(Future::resultNow).toList();
          assertThat(won).containsOnlyOnce(true);
          assertThat(store.get(key)).containsExactly(won.indexOf(true));
        }
      }
    }

    void assertListsInOrder(int objects) throws IOException {
      List<String> names = IntStream.range(0, objects).mapToObj(Journal::digits).toList();
      for (String name : names.reversed()) {
        store.put("a/" + name, new byte[1]);
      }
      store.put("ab/" + names.get(1), new byte[1]);
      assertThat(store.list("a", "", "~")).isEqualTo(names);
      assertThat(store.list("a", names.getFirst(), names.getLast()))
          .isEqualTo(names.subList(1, objects - 1));
      assertThat(store.list("none", "", "~")).isEmpty();
    }
  }

  @Nested
  final class InADirectory extends Contract {
    @TempDir Path folder;

    @Override
    URI url() {
      return folder.toUri();
    }

    @Test
    void listingsAreInOrder() throws IOException {
      assertListsInOrder(5);
    }

    @Test
    void aDirectoryThatHasGoneIsNotMadeAgain() throws IOException {
      Files.delete(folder.resolve("a"));
      assertThatThrownBy(() -> store.put("a/x", new byte[1])).isInstanceOf(IOException.class);
      assertThatThrownBy(() -> store.create("a/x", new byte[1])).isInstanceOf(IOException.class);
    }
  }

  @Nested
  @Tag("slow")
  @EnabledIfEnvironmentVariable(
      named = "LOOPBACK_S3_BUCKET",
      matches = ".+",
      disabledReason = "it runs under .ci/with-s3")
  final class InS3 extends Contract {
    @Override
    URI url() {
      return URI.create("s3://" + System.getenv("LOOPBACK_S3_BUCKET") + "/" + UUID.randomUUID());
    }

    @Test
    void listingsAreInOrderAcrossPages() throws IOException {
      assertListsInOrder(1_005);
    }

    @Test
    void aMissingBucketIsAFailureAndNoEmptyBackup() {
      try (ObjectStore missing = ObjectStore.at(URI.create("s3://no-such-bucket/prefix"))) {
        assertThatThrownBy(() -> missing.get("a/x")).isInstanceOf(IOException.class);
      }
    }
  }
}
