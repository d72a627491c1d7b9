package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class DestinationTest {
  @TempDir Path directory;

  @Test
  void brokenDownloadKeepsTheOldFileAndLeavesNoOther() throws IOException {
    Path file = Files.writeString(directory.resolve("backup.tar"), "yesterday");
    IOConsumer<OutputStream> broken =
        out -> {
          out.write(new byte[1 << 20]);
          throw new IOException("cut short");
        };

    assertThatThrownBy(() -> Destination.write(file, broken)).hasMessage("cut short");
    assertThat(file).hasContent("yesterday");
    assertThat(directory.toFile().list()).containsExactly("backup.tar");
  }

  @Test
  void linkIsFollowedNotReplaced() throws IOException {
    Path file = Files.writeString(directory.resolve("backup.tar"), "yesterday");
    Path link = Files.createSymbolicLink(directory.resolve("latest"), file);
    Destination.write(link, out -> out.write('!'));

    assertThat(link).isSymbolicLink();
    assertThat(file).hasContent("!");
  }

  @Test
  void missingDirectoryIsNamed() {
    assertThatThrownBy(() -> Destination.write(directory.resolve("typo/a.tar"), out -> {}))
        .extracting(Failures::describe)
        .isEqualTo(directory.resolve("typo") + ": no such file or directory");
  }
}
