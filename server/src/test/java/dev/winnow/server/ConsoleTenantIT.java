package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The console with aliases and tokens. */
class ConsoleTenantIT extends ConsoleFixture {
  @BeforeAll
  static void addAlias() {
    api.call("PUT", "/aliases/shop", "{'collection':'catalog'}", AS_WRITER).ok();
  }

  @AfterAll
  static void dropAlias() {
    drop("/aliases/shop");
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
    browser.click("nav [data-view=live]");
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

  @Test
  void signingOutLeavesNothingOfTheLastUser() {
    signOut();
    signIn(API_KEY);
    view("records/notes?filter=%7B%22secret%22:null%7D");
    browser.await("#records-result", "plain");
    view("search/notes?by=id&query=plain");
    browser.await(HIT_IDS, "bold");
    view("api/notes");
    tryOut("listRecords", "{}");
    browser.await("#reference .live-responses-table", "plain");
    tryOut("createToken", "{\"collections\": [\"notes\"]}");
    browser.await("#reference .live-responses-table", "eyJ");

    signOut();
    assertNothingOfNotes();
    assertThat(browser.evaluate("sessionStorage.length + localStorage.length").intValue()).isZero();

    signIn(token("'collections':['catalog'],'filter':{'kind':'tent'}"));
    browser.await("#view-api, #view-collections", "");
    for (String earlier : List.of("search", "records")) {
      browser.back();
      browser.await("#view-" + earlier, "");
      assertNothingOfNotes();
    }
  }

  /** Looks in hidden views, fields and the address too. */
  private static void assertNothingOfNotes() {
    String everything =
        """
        [location.href, document.body.innerHTML,
          ...[...document.querySelectorAll('input, textarea')].map(field => field.value)].join()
        """;
    assertThat(browser.evaluate(everything).stringValue())
        .doesNotContain("notes", "plain", "bold", "secret", "eyJ");
  }

  @Test
  void aKeyThatStopsWorkingInTheApiViewSignsOut() {
    view("api/notes");
    tryOut("listRecords", "{}");
    browser.await("#reference .live-responses-table", "plain");
    String expired = token("'collections':['notes'],'expires_in':1");
    TestServer.await(
        "the token's end", () -> api.get("/aliases", TestServer.bearer(expired)).status() == 401);
    browser.evaluate(
        "sessionStorage.setItem('winnow.key', '%s'); document.querySelector('.execute').click()"
            .formatted(expired));
    browser.await("#view-key", "");
    browser.await("#problem", "expired");
    assertNothingOfNotes();
  }

  @Test
  void theExampleWorksWithAFilteredTokenForAnAlias() {
    signInWithToken("'collections':['shop'],'filter':{'kind':'tent'}");
    view("api/shop");
    tryOut("search", "");
    browser.await("#reference .live-responses-table", "item-");
  }

  @ParameterizedTest
  @CsvSource({
    "live/catalog, cannot read the live figures",
    "recall/catalog, cannot see or measure recall",
    "search/notes, This token opens no collection named notes"
  })
  void aFilteredTokenIsToldCalmlyWhatItCannotSee(String address, String message)
      throws IOException {
    signInWithToken("'collections':['catalog'],'filter':{'kind':'tent'}");
    browser.open(api.server.url() + "/#" + address);
    browser.await("#problem.calm", message);
    assertThat(browser.texts(".problem, main > section")).isEmpty();
    browser.screenshot("calm");
  }

  @Test
  void aTokenThatMatchesNothingIsNotToldThatThereIsNoData() {
    signInWithToken("'collections':['absent'],'filter':{'kind':'tent'}");
    browser.await("#problem.calm", "None of this token’s collections exists");
    assertThat(browser.texts("#view-empty")).isEmpty();

    signInWithToken("'collections':['catalog'],'filter':{'kind':'canoe'}");
    view("records/catalog");
    browser.await("#records-result", "No record matches this token’s filter");
  }
}
