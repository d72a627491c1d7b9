package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Runs the manual's commands to move a collection from a real server to the cluster. */
@ExtendWith(LocalCluster.Shared.class)
@Tag("slow")
final class MovingOverIT {
  private static final String[] IDS = {"a/b", "50%", "文書", "007"};
  private static final String[] FIELDS = {
    "'text':'a red fox','metadata':{'tenant':'acme','p':2}",
    "'metadata':{'tenant':'acme-eu','p':'n/a','tags':['x','y']}",
    "'text':'two\\nlines','metadata':{'tenant':'acme','p':{'nested':2.5}}",
    "'text':'no metadata'"
  };

  @Test
  void anExportLoadsAndIsSearchedAsOnTheServer(LocalCluster cluster, @TempDir Path dir)
      throws IOException {
    float[][] vectors = TestVectors.generate(IDS.length, 384, 1);
    String query = TestVectors.array(vectors[2]);
    Api api = cluster.api();
    JsonNode onServer;
    try (SingleServer server = new SingleServer(dir)) {
      var lines = new StringBuilder();
      for (int i = 0; i < IDS.length; i++) {
        lines.append(
            "{'id':'%s','vector':%s,%s}\n"
                .formatted(IDS[i], TestVectors.array(vectors[i]), FIELDS[i]));
      }
      server.api().call("POST /collections/docs/bulk", lines.toString());
      onServer = server.api().call("POST /collections/docs/search", "{'vector':" + query + "}");

      String commands =
          documentedCommands()
              .replace("bin/winnow export", "\"$1\" export --url " + server.api().url())
              .replace("http://127.0.0.1:9200", api.url().toString());
      ProcessBuilder shell = Command.builder("bash", "-ec", commands, "-", SingleServer.LAUNCHER);
      shell.directory(dir.toFile()).environment().put("no_proxy", "*");
      assertThat(Command.run(shell).output()).doesNotContain("error");
    }
    api.call("GET /_cluster/health/docs?wait_for_status=green&timeout=5m");
    api.call("POST /docs/_refresh");

    String search = "{'query':{'winnow':{'field':'vector','vector':" + query + "%s}}}";
    JsonNode all = api.search("docs", search.formatted(""));
    assertThat(Api.ids(all)).hasSize(IDS.length).isEqualTo(onServer.findValuesAsString("id"));
    assertThat(all.at("/hits/hits/0/_source"))
        .isEqualTo(Api.json("{'vector':" + query + "," + FIELDS[2] + "}"));
    String ofAcme = search.formatted(",'filter':{'term':{'metadata.tenant':'acme'}}");
    assertThat(Api.ids(api.search("docs", ofAcme))).containsExactly("文書", "a/b");
    assertThat(Api.ids(api.search("docs", "{'query':{'match':{'text':'fox'}}}")))
        .containsExactly("a/b");
  }

  private static String documentedCommands() throws IOException {
    String page = Files.readString(Path.of("../../docs/opensearch.md"));
    int start = page.indexOf("```sh\n", page.indexOf("## Moving over")) + "```sh\n".length();
    return page.substring(start, page.indexOf("```", start));
  }
}
