package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The console while replies are late or the server is briefly unavailable. */
class ConsoleSlowServerIT extends ConsoleFixture {
  @Test
  void aSecondSearchReplacesOneThatIsUnderWay() throws IOException {
    view("search/catalog");
    try (var _ = browser.withhold("*/search")) {
      search("text", "tent", "");
      browser.fill("#query", "boots");
      browser.evaluate("document.forms['search-form'].requestSubmit()");
    }
    browser.await(HIT_IDS, "item-");
    assertThat(browser.texts("#search-result .stored:not(.mono, .note)"))
        .hasSize(10)
        .allMatch(text -> text.contains("boots"));
  }

  @Test
  void aSecondFilterReplacesOneThatIsUnderWay() throws IOException {
    try (var _ = browser.withhold("*/count")) {
      view("records/catalog");
      browser.fill("#records-filter", "{\"kind\": \"tent\"}");
      browser.evaluate("document.forms['records-form'].requestSubmit()");
    }
    browser.await("#records-result h2", "records");
    assertThat(browser.texts("#records-result h2").getFirst()).endsWith("60 records");
  }

  @Test
  void aPausedServerIsWaitedForWithAMessage() throws IOException {
    view("search/catalog");
    try (var _ = browser.withhold("*/search")) {
      search("text", "tent", "");
      browser.await("#problem", "Waiting for the server");
    }
    browser.await(HIT_IDS, "item-");
    assertThat(browser.texts("#problem")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"search/catalog?query=tent, /search", "records/catalog, /list"})
  void aReadThatGets503IsSentAgain(String address, String route) {
    browser.evaluate(
        """
        {
          const real = fetch;
          window.unavailable = true;
          window.fetch = async (path, init) => unavailable && path.endsWith('%s')
            ? new Response('', {status: 503}) : real(path, init);
        }
        """
            .formatted(route));
    view(address);
    browser.await("#problem", "503");
    browser.evaluate("unavailable = false");
    browser.await(".stored.mono", "item-");
    assertThat(browser.texts("#problem")).isEmpty();
  }

  @Test
  void aMeasurementGoesOnWhenItsViewIsLeft() throws IOException {
    load(
        "tunable",
        List.of(
            Map.of("id", "a", "vector", List.of(1, 0)),
            Map.of("id", "b", "vector", List.of(0, 1))));
    try {
      signOut();
      signIn(API_KEY);
      view("recall/tunable");
      try (var _ = browser.withhold("*/tune")) {
        browser.click("#apply");
        browser.click("#tune-form button");
        browser.await("#tune-result", "Measuring");
        view("collections");
      }
      TestServer.await(
          "the stored calibration",
          () ->
              api.get("/collections/tunable", AS_WRITER)
                  .ok()
                  .at("/measured_recall/source")
                  .asString("")
                  .equals("tune"));
      view("recall/tunable");
      browser.await("#tune-result", "now the collection’s recall");
    } finally {
      drop("/collections/tunable");
    }
  }
}
