package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The console with aliases and tokens. */
class ConsoleTenantIT extends ConsoleFixture {
  @BeforeAll
  static void addAlias() {
    api.call("PUT", "/aliases/shop", "{'collection':'catalog'}", AS_WRITER).ok();
  }

  @Test
  void anAliasIsShownAndServesAsAName() throws IOException {
    assertThat(browser.texts(".names .note")).containsExactly("alias shop");
    browser.screenshot("aliases");
    browser.click(".names .note a");
    assertThat(browser.value("#collection")).isEqualTo("shop");
    browser.click("#search-result .empty button");
    browser.await(HIT_IDS, "item-");
    browser.click("nav [data-view=live]");
    browser.await("#live-tiles", "p99");
  }

  @Test
  void aReadTokenSeesItsOwnCollectionsAndIsToldWhatItMayNot() {
    signInWithToken("'collections':['notes']");
    browser.await("#collection-table", "notes");
    assertThat(browser.texts(".names a")).containsExactly("notes");
    view("search/notes?query=bold");
    browser.await("#search-result .legend", "Find candidates");
    view("live/notes");
    browser.await("#problem", "token");
  }

  @ParameterizedTest
  @ValueSource(strings = {"catalog", "shop"})
  void aFilteredTokenSearchesAndBrowsesOnlyItsOwnRecords(String name) throws IOException {
    signInWithToken("'collections':['" + name + "'],'filter':{'kind':'tent'}");
    browser.await("#collection-table", name);
    assertThat(browser.texts("#view-collections").getFirst()).doesNotContain("NaN", "undefined");
    browser.screenshot("token-" + name);

    view("search/" + name + "?query=waterproof");
    browser.await(HIT_IDS, "item-");
    assertThat(browser.texts("#search-result .stored.note"))
        .hasSize(10)
        .allMatch(metadata -> metadata.contains("tent"));
    view("records/" + name);
    browser.await("#records-result h2", "60 records");
  }

  private static void signInWithToken(String claims) {
    String request = "{'access':'read','expires_in':3600," + claims + "}";
    String token = api.post("/tokens", request, AS_WRITER).ok().get("token").stringValue();
    browser.click("#forget-key");
    signIn(token);
  }
}
