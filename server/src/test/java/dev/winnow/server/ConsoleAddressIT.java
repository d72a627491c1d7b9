package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Links, Back and a reload bring back what was on screen. */
class ConsoleAddressIT extends ConsoleFixture {
  @Test
  void theChosenCollectionLastsThroughLinksReloadsAndBack() {
    browser.click("nav [data-view=search]");
    assertThat(browser.value("#collection")).isEqualTo("catalog");
    browser.fill("#collection", "notes");
    browser.await("nav [href='#recall/notes']", "");
    browser.click("nav [data-view=collections]");
    browser.await("#collection-table", "notes");
    browser.click("nav [data-view=recall]");
    browser.await("#view-recall", "");
    browser.reload();
    assertThat(browser.value("#collection")).isEqualTo("notes");

    browser.back();
    browser.back();
    assertThat(browser.value("#collection")).isEqualTo("notes");
    browser.back();
    assertThat(browser.value("#collection")).isEqualTo("catalog");
  }

  @Test
  void aSearchComesBackFromItsAddress() {
    String query = "tent & #boots? 100% +é";
    String filter = "{\"year\": {\"$gte\": 2023}}";
    view("search/catalog");
    browser.fill("#k", "4");
    search("text", query, filter);
    List<String> found = hits();
    assertThat(found).hasSize(4);

    browser.click("#search-result a");
    TestServer.await("the search by id", () -> browser.value("#mode").equals("id"));
    List<String> similar = hits();
    assertThat(similar).hasSize(4).doesNotContain(found.getFirst());
    browser.reload();
    assertThat(hits()).isEqualTo(similar);

    browser.back();
    assertThat(hits()).isEqualTo(found);
    assertThat(Stream.of("#mode", "#query", "#filter", "#k").map(browser::value))
        .containsExactly("text", query, filter, "4");
  }

  @Test
  void backReturnsToTheSamePlaceInTheRecords() {
    view("records/catalog");
    browser.await("#records-result h2", "1–50 of 300 records");
    browser.click(".pages a:last-child");
    browser.await("#records-result h2", "51–100 of 300");
    List<String> second = browser.texts("#records-result .stored.mono");
    browser.click(".pages a:last-child");
    browser.await("#records-result h2", "101–150 of 300");

    browser.evaluate("scrollTo(0, 1500)");
    browser.click("#records-result tr:nth-child(30) a");
    hits();
    browser.back();
    browser.await("#records-result h2", "101–150 of 300");
    assertThat(browser.evaluate("scrollY").intValue()).isEqualTo(1500);

    assertThat(browser.texts(".pages a").get(1)).isEqualTo("Previous page");
    browser.click(".pages a:nth-child(2)");
    browser.await("#records-result h2", "51–100 of 300");
    assertThat(browser.texts("#records-result .stored.mono")).isEqualTo(second);
    assertThat(browser.evaluate("scrollY").intValue()).isZero();
  }

  @Test
  void theLinkOfADroppedCollectionExplainsAndOffersTheOthers() throws IOException {
    browser.open(api.server.url() + "/#search/dropped?query=tent");
    browser.await("#problem", "dropped");
    assertThat(browser.value("#collection")).isEqualTo("Choose…");
    browser.screenshot("dropped");
    browser.fill("#collection", "catalog");
    browser.await("#view-search", "");
    assertThat(browser.texts("#problem")).isEmpty();
  }

  private static List<String> hits() {
    browser.await(HIT_IDS, "item-");
    return browser.texts(HIT_IDS);
  }
}
