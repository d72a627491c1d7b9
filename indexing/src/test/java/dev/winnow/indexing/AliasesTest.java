package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AliasesTest {
  @TempDir Path temp;

  private Catalog open(CatalogOptions options) {
    Catalog catalog = Catalog.open(temp, options);
    catalog.create("v1", FOUR);
    catalog.create("v2", FOUR);
    return catalog;
  }

  @Test
  void everyChangeOutlivesARestartAndAHalfWrittenOneIsIgnored() throws IOException {
    try (Catalog catalog = open(QUIET)) {
      catalog.aliases().put("docs", "v1");
      catalog.aliases().put("previous", "docs");
      catalog.aliases().put("gone", "v1");
      catalog.aliases().put("docs", "v2");
      catalog.aliases().remove("gone");
    }
    Files.writeString(temp.resolve("aliases/docs.json.tmp"), "{\"form");
    try (Catalog catalog = open(QUIET)) {
      assertThat(catalog.aliases().all()).isEqualTo(Map.of("docs", "v2", "previous", "v1"));
      assertThat(catalog.getOrCreate("docs", FOUR)).isSameAs(catalog.get("v2"));
    }
  }

  @Test
  void aReadThatASwitchAndADropOvertakeGoesToTheNewCollection() {
    try (Catalog catalog = open(QUIET)) {
      Aliases aliases = catalog.aliases();
      aliases.put("docs", "v1");
      Function<String, String> overtaken =
          name -> {
            VectorCollection found = catalog.get(name);
            if (name.equals("v1")) {
              aliases.put("docs", "v2");
              catalog.drop("v1");
            }
            return name + " has " + found.searcher().count(RecordFilter.ALL);
          };
      assertThat(aliases.follow("docs", overtaken)).isEqualTo("v2 has 0");
      assertThatThrownBy(() -> aliases.follow("v1", overtaken))
          .isInstanceOf(StoreException.NotFound.class);
    }
  }

  @Test
  void aSwitchThatCannotBeStoredChangesNothing() throws IOException {
    try (Catalog catalog = open(QUIET)) {
      catalog.aliases().put("docs", "v1");
      Files.createDirectory(temp.resolve("aliases/docs.json.tmp"));
      assertThatThrownBy(() -> catalog.aliases().put("docs", "v2"))
          .isInstanceOf(StoreException.IoFailure.class);
      assertThat(catalog.get("docs").name()).isEqualTo("v1");
    }
  }

  @Test
  void aDamagedAliasKeepsItsNameUntilItIsSetAgain() throws IOException {
    try (Catalog catalog = open(QUIET)) {
      catalog.aliases().put("docs", "v1");
      catalog.aliases().put("sound", "v1");
    }
    Path file = temp.resolve("aliases/docs.json");
    Files.writeString(file, Files.readString(file).replace("v1", "v2"));
    try (Catalog catalog = open(QUIET)) {
      assertThatThrownBy(() -> catalog.getOrCreate("docs", FOUR))
          .isInstanceOf(StoreException.Damaged.class)
          .hasMessageContainingAll("alias docs", "checksum");
      assertThat(catalog.get("sound").name()).isEqualTo("v1");
      catalog.aliases().put("docs", "v1");
      assertThat(catalog.get("docs").name()).isEqualTo("v1");
    }
  }

  @Test
  void atTheLimitAnAliasCanStillBeSwitched() {
    try (Catalog catalog = open(QUIET.with(o -> o.limits = QUIET.limits().withMaxCollections(2)))) {
      catalog.aliases().put("a", "v1");
      catalog.aliases().put("b", "v1");
      assertThatThrownBy(() -> catalog.aliases().put("c", "v1"))
          .isInstanceOf(StoreException.Conflict.class)
          .hasMessageContaining("limit of 2 aliases");
      assertThat(catalog.aliases().put("b", "v2")).isEqualTo("v2");
    }
  }
}
