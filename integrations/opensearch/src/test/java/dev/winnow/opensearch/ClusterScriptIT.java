package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@ExtendWith(LocalCluster.Shared.class)
@Tag("slow")
final class ClusterScriptIT {
  @Test
  void nodesListenOnLoopbackOnly(LocalCluster cluster) {
    JsonNode nodes = cluster.api().call("GET /_nodes/http,transport").get("nodes");
    assertThat(nodes.findValues("bound_address").stream().flatMap(JsonNode::valueStream))
        .hasSize(4)
        .allMatch(address -> address.asString().startsWith("127.0.0.1:"));
  }

  @Test
  void aSecondStartLeavesTheRunningClusterAlone(LocalCluster cluster) {
    Command again = Command.run(LocalCluster.SCRIPT, "start", "--dir", cluster.dir(), "--port", 0);

    assertThat(again.status()).isEqualTo(1);
    assertThat(again.err()).contains("already running");
    assertThat(cluster.api().stats().nodes()).hasSize(2);
  }

  @Test
  void aDirectoryOfOtherFilesIsNeitherUsedNorDeleted(@TempDir Path dir) throws IOException {
    Path notes = Files.writeString(dir.resolve("notes.txt"), "mine");

    assertThat(Command.run(LocalCluster.SCRIPT, "start", "--dir", dir, "--port", 0).err())
        .contains("holds other files");
    assertThat(Command.run(LocalCluster.SCRIPT, "stop", "--dir", dir, "--delete").status())
        .isEqualTo(1);
    assertThat(dir.toFile().list()).containsExactly("notes.txt");
    assertThat(notes).hasContent("mine");
  }

  @Test
  void theZipHoldsThePluginAndRerankOnly() throws IOException {
    try (ZipFile zip = new ZipFile("target/winnow-opensearch.zip")) {
      assertThat(zip.stream().map(ZipEntry::getName).map(name -> name.replaceAll("-\\d.*", "")))
          .containsExactlyInAnyOrder(
              "plugin-descriptor.properties", "winnow-opensearch", "winnow-rerank");
    }
  }
}
