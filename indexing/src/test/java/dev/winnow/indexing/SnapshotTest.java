package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.files;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.VersionedFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotTest {
  @TempDir Path temp;
  private Catalog catalog;
  private VectorCollection source;
  private byte[] archive;
  private Map<String, String> filesBefore;

  @BeforeEach
  void takeASnapshot() throws IOException {
    catalog = Catalog.open(new SimulatedDisk(temp.resolve("data")).root(), QUIET);
    source = catalog.getOrCreate("source", FOUR);
    source.write(Samples.range(0, 20, 4));
    write(source, record("a", 1), record("b", 2), new Change.Delete("a"));
    archive = snapshot(source);
    filesBefore = files(temp);
  }

  @AfterEach
  void close() {
    catalog.close();
  }

  private static byte[] snapshot(VectorCollection collection) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    collection.snapshot(out);
    return out.toByteArray();
  }

  private VectorCollection restore(byte[] bytes) throws IOException {
    return catalog.restore("copy", new ByteArrayInputStream(bytes));
  }

  private void assertNothingLeft() throws IOException {
    assertThat(catalog.find("copy")).isEmpty();
    assertThat(files(temp)).isEqualTo(filesBefore);
    assertThat(temp.resolve("data/collections/.staging")).isEmptyDirectory();
  }

  private void assertRefused(byte[] bytes) throws IOException {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> restore(bytes))
        .withMessageContaining("snapshot");
    assertNothingLeft();
  }

  @Test
  void aRestoredCollectionIsTheSameAndLivesOnItsOwn() throws IOException {
    VectorCollection copy = restore(archive);
    assertThat(copy.settings()).isEqualTo(FOUR);
    assertThat(contents(copy)).isEqualTo(contents(source)).hasSize(21);
    write(copy, record("c", 3));
    assertThat(contents(copy)).hasSize(22);
    assertThat(contents(source)).hasSize(21);
    assertThatThrownBy(() -> restore(archive)).isInstanceOf(StoreException.Conflict.class);
  }

  @Test
  void anEmptyCollectionCanBeRestored() throws IOException {
    assertThat(contents(restore(snapshot(catalog.getOrCreate("empty", FOUR))))).isEmpty();
  }

  @Test
  void aSnapshotIsOfOneInstantWhateverHappensWhileItIsSent() throws IOException {
    source.write(
        Samples.range(20, 1500, 4).stream()
            .map(r -> new Change.Upsert(r.id(), r.vector(), "word ".repeat(40), null))
            .toList());
    Map<String, String> expected = contents(source);
    ByteArrayOutputStream out =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] bytes, int offset, int length) {
            if (size() == 0) {
              source.deleteAll();
              Samples.write(source, record("late", 9));
              source.compact();
            }
            super.write(bytes, offset, length);
          }
        };
    source.snapshot(out);
    assertThat(contents(source)).containsOnlyKeys("late");
    assertThat(contents(restore(out.toByteArray()))).isEqualTo(expected);
  }

  @Test
  void entriesThatAreNoPartOfASnapshotAreRefused() throws IOException {
    for (String name :
        List.of(
            "../escape", "index/../../escape", temp + "/escape", "index/a/_0.si", "log/1.log")) {
      Map<TarArchiveEntry, byte[]> entries = entries();
      entries.put(new TarArchiveEntry(name, true), new byte[10]);
      assertRefused(tar(entries));
    }
    for (byte kind : List.of(TarConstants.LF_SYMLINK, TarConstants.LF_LINK, TarConstants.LF_FIFO)) {
      TarArchiveEntry link = new TarArchiveEntry("index/_zz.si", kind);
      link.setLinkName("../../../../escape");
      assertRefused(tar(Map.of(link, new byte[0])));
    }
    TarArchiveEntry longName = new TarArchiveEntry("name", TarConstants.LF_GNUTYPE_LONGNAME);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> restore(tar(Map.of(longName, new byte[1 << 20]))))
        .withMessageContaining("too long");
    assertRefused(new byte[0]);
    assertRefused("{\"id\": \"not a tar\"}\n".repeat(100).getBytes(UTF_8));
  }

  @Test
  void everyFileIsNeededAndEveryFileIsChecked() throws IOException {
    for (TarArchiveEntry entry : entries().keySet()) {
      Map<TarArchiveEntry, byte[]> changed = entries();
      byte[] content = changed.get(entry);
      content[content.length / 2] ^= 1;
      assertRefused(tar(changed));
      changed.remove(entry);
      assertRefused(tar(changed));
    }
  }

  @Test
  void settingsOfAnotherCollectionAreRefused() throws IOException {
    Map<TarArchiveEntry, byte[]> entries = entries();
    Manifest other = Manifest.of(new CollectionSpec(5, FOUR.metric(), 1));
    entries.put(new TarArchiveEntry("collection.json"), VersionedFile.encode(other.toJson()));
    assertRefused(tar(entries));
  }

  @Test
  void aFailingStreamIsNotCalledABadArchive() throws IOException {
    IOException gone = new IOException("the client went away");
    InputStream failing =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw gone;
          }

          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            throw gone;
          }
        };
    InputStream start = new ByteArrayInputStream(Arrays.copyOf(archive, 3000));
    assertThatThrownBy(() -> catalog.restore("copy", new SequenceInputStream(start, failing)))
        .isSameAs(gone);
    assertNothingLeft();
  }

  @Test
  void aMutatedArchiveIsRefusedOrRestoresTheSameRecords() throws IOException {
    Map<String, String> expected = contents(source);
    Random random = new Random(5);
    int refused = 0;
    for (int round = 0; round < 250; round++) {
      try {
        // Much of a small tar is padding, where a change does no harm.
        assertThat(contents(restore(Mutations.of(archive, random)))).isEqualTo(expected);
        catalog.drop("copy");
      } catch (IllegalArgumentException | StoreException.NewerFormat e) {
        refused++;
      }
    }
    assertNothingLeft();
    assertThat(refused).isGreaterThan(100);
  }

  private Map<TarArchiveEntry, byte[]> entries() throws IOException {
    Map<TarArchiveEntry, byte[]> entries = new LinkedHashMap<>();
    try (TarArchiveInputStream tar = new TarArchiveInputStream(new ByteArrayInputStream(archive))) {
      for (var entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        entries.put(entry, tar.readAllBytes());
      }
    }
    return entries;
  }

  private static byte[] tar(Map<TarArchiveEntry, byte[]> entries) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(out)) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (Map.Entry<TarArchiveEntry, byte[]> entry : entries.entrySet()) {
        entry.getKey().setSize(entry.getValue().length);
        tar.putArchiveEntry(entry.getKey());
        tar.write(entry.getValue());
        tar.closeArchiveEntry();
      }
    }
    return out.toByteArray();
  }
}
