package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.element;

import dev.winnow.loadgen.LatencyChart;
import dev.winnow.loadgen.LatencyChart.Tick;
import dev.winnow.loadgen.traffic.Measurement.Slice;
import dev.winnow.loadgen.traffic.Report.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Writes a report as one page with inline charts, no script and nothing to fetch. */
final class HtmlReport {
  private static final List<String> PERCENTILES =
      List.of("90%", "99%", "99.9%", "99.99%", "99.999%", "99.9999%");
  private static final String HEAD =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Winnow load test</title>
      <style>
      :root { color-scheme: light dark; --soft: light-dark(#59636e, #a4adb8); }
      body { font: 15px/1.5 system-ui, sans-serif; max-width: 820px; margin: 2rem auto;
        padding: 0 1rem; font-variant-numeric: tabular-nums; }
      h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.1rem; margin: 2rem 0 .25rem; }
      p { color: var(--soft); margin: 0 0 1rem; overflow-wrap: anywhere; }
      p.warning { color: inherit; border-left: 4px solid #d9690f; padding: .25rem .75rem; }
      table { border-collapse: collapse; width: 100%; margin-bottom: 1rem; }
      th, td { text-align: left; padding: .2rem .75rem .2rem 0; border-bottom: 1px solid #8884; }
      th { color: var(--soft); font-weight: normal; white-space: nowrap; }
      </style>
      <h1>Winnow load test</h1>
      """;

  private HtmlReport() {}

  static String write(Report report) {
    StringBuilder page = new StringBuilder(HEAD);
    page.append(element("p", report.url.toString()));
    report.warnings().forEach(warning -> page.append(element("p class='warning'", warning)));
    page.append("<table>\n");
    for (var row : report.summary().entrySet()) {
      page.append("<tr>").append(element("th", row.getKey())).append(element("td", row.getValue()));
    }
    page.append("</table>\n");
    Measurement m = report.measurement();
    if (m.samples() > 0) {
      page.append(element("h2", "Latency by percentile")).append(percentiles(m));
      page.append(element("h2", "Latency over time")).append(overTime(m));
    }
    if (!report.steps.isEmpty()) {
      page.append(element("h2", "Latency by rate")).append(byRate(report.steps));
      page.append(report.stepTable().html());
    }
    return page.append("</html>\n").toString();
  }

  /** Each further nine gets the same width, out to where the samples end. */
  private static String percentiles(Measurement m) {
    int nines = Math.clamp((long) Math.ceil(Math.log10((double) m.samples())), 1, 6);
    List<Tick> ticks = new ArrayList<>(List.of(new Tick(Math.log10(2), "50%")));
    for (int n = 1; n <= nines; n++) {
      ticks.add(new Tick(n, PERCENTILES.get(n - 1)));
    }
    List<Double> places = IntStream.rangeClosed(0, 200).mapToObj(i -> nines * i / 200.0).toList();
    return new LatencyChart("percentile", nines, ticks)
        .line("at the client", places, x -> x, x -> m.latencyMs(100 - Math.pow(10, 2 - x)))
        .line("in the server", places, x -> x, x -> m.serverMs(100 - Math.pow(10, 2 - x)))
        .svg();
  }

  private static String overTime(Measurement m) {
    return LatencyChart.linear("seconds", m.seconds())
        .line("p50", m.timeline(), Slice::second, Slice::p50Ms)
        .line("p99", m.timeline(), Slice::second, Slice::p99Ms)
        .line("max", m.timeline(), Slice::second, Slice::maxMs)
        .svg();
  }

  private static String byRate(List<Step> tried) {
    List<Step> steps = tried.stream().sorted(Comparator.comparingDouble(Step::rate)).toList();
    return LatencyChart.linear("searches a second", steps.getLast().rate())
        .line("p50", steps, Step::rate, Step::p50Ms)
        .line("p99", steps, Step::rate, Step::p99Ms)
        .svg();
  }
}
