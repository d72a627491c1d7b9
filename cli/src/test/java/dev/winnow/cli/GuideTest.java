package dev.winnow.cli;

import static dev.winnow.cli.process.ShownOutput.comparable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.cli.process.Child;
import dev.winnow.client.Filter;
import dev.winnow.client.Hit;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.SearchResult;
import dev.winnow.client.TokenRequest;
import dev.winnow.client.WinnowClient;
import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the shell blocks of each guide in order; those of {@code docs/tenants.md} while one tenant
 * searches as that page says to. A block of another language that follows one is its output.
 */
@Tag("slow")
final class GuideTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```$");
  private static final String KEY = "k".repeat(32);

  /** Each block is a process of its own, so a file carries the tokens and functions along. */
  private static final String SHELL =
      """
      winnow() { "$JAVA" --enable-native-access=ALL-UNNAMED dev.winnow.cli.Winnow "$@"; }
      source "$STATE"
      BLOCK
      { declare -f; echo "ACME=$ACME ZETA=$ZETA"; } > "$STATE"
      """;

  @TempDir Path folder;
  private final Set<String> searched = new LinkedHashSet<>();

  @BeforeEach
  void prepareShell() throws Exception {
    assumeTrue(
        Child.run(Child.command("sh", "-c", "command -v curl")).status() == 0,
        "the guides need curl");
    Files.createFile(folder.resolve("state"));
  }

  private static List<MatchResult> blocks(String page) throws IOException {
    return BLOCK.matcher(Files.readString(Path.of("../docs", page))).results().toList();
  }

  private static void assertPrints(List<MatchResult> blocks, int block, String output) {
    boolean prints = block + 1 < blocks.size() && !blocks.get(block + 1).group(1).equals("sh");
    assertThat(comparable(output))
        .isEqualTo(prints ? comparable(blocks.get(block + 1).group(2)) : "");
  }

  @ParameterizedTest
  @ValueSource(strings = {"reranking.md", "token-vectors.md"})
  void aGuidePrintsWhatItShows(String page) throws Exception {
    List<MatchResult> blocks = blocks(page);
    assertThat(blocks).isNotEmpty();
    try (WinnowServer server =
        WinnowServer.start(ServerOptions.builder(folder.resolve("data")).port(0).build())) {
      for (int i = 0; i < blocks.size(); i++) {
        if (blocks.get(i).group(1).equals("sh")) {
          assertPrints(blocks, i, run(server, blocks.get(i).group(2)));
        }
      }
    }
  }

  @Test
  void theTenantsGuidePrintsWhatItShowsAndNoSearchFails() throws Exception {
    List<MatchResult> blocks = blocks("tenants.md");
    var options =
        ServerOptions.builder(folder.resolve("data"))
            .port(0)
            .apiKey(KEY)
            .set(ServerOption.NO_AUTO_CREATE, true);
    try (WinnowServer server = WinnowServer.start(options.build());
        WinnowClient admin = connect(server, KEY);
        WinnowClient acme = connect(server, tokenOfAcme(admin))) {
      boolean hasRecords = false;
      for (int i = 0; i < blocks.size(); i++) {
        if (!blocks.get(i).group(1).equals("sh")) {
          continue;
        }
        String code = blocks.get(i).group(2);
        CompletableFuture<String> output = CompletableFuture.supplyAsync(() -> run(server, code));
        while (hasRecords && !output.isDone()) {
          search(acme);
        }
        assertPrints(blocks, i, output.get());
        hasRecords = true;
        search(acme);
      }
    }
    assertThat(searched).containsExactly("docs-v1", "docs-v2", "docs-v3");
  }

  private static WinnowClient connect(WinnowServer server, String key) {
    return WinnowClient.builder(server.url().toString()).apiKey(key).build();
  }

  private static String tokenOfAcme(WinnowClient admin) {
    var request = TokenRequest.read("docs", "docs-*").filter(Filter.eq("tenant", "acme"));
    return admin.createToken(request).token();
  }

  /** By words through the alias, and by a vector of the model that the alias stands for now. */
  private void search(WinnowClient acme) {
    assertWhole(acme.collection("docs").search(SearchRequest.matching("pump")));
    String current = acme.aliases().get("docs");
    float[] query = current.equals("docs-v1") ? new float[] {1, 0} : new float[] {1, 0, 0};
    assertWhole(acme.collection(current).search(SearchRequest.near(query)));
    searched.add(current);
  }

  private static void assertWhole(SearchResult result) {
    assertThat(result.hits().stream().map(Hit::id).sorted().toList())
        .isIn(
            List.of("acme/faq#1", "acme/manual#1", "acme/manual#2"),
            List.of("acme/faq#1", "acme/manual#1"));
  }

  private String run(WinnowServer server, String code) {
    assertThat(code).as("reaches only the test's server").doesNotContain("://", "--url", "serve");
    ProcessBuilder shell = Child.command("bash", "-ec", SHELL.replace("BLOCK", code));
    shell
        .environment()
        .putAll(
            Map.of(
                "WINNOW_URL", server.url().toString(),
                "WINNOW_API_KEY", KEY,
                "STATE", folder.resolve("state").toString(),
                "JAVA", Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "CLASSPATH", System.getProperty("java.class.path")));
    try {
      return Child.run(shell).output();
    } catch (Exception e) {
      throw new AssertionError(code, e);
    }
  }
}
