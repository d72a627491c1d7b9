package dev.winnow.loadgen.bench.run;

import static dev.winnow.loadgen.bench.run.ReportTable.number;

import dev.winnow.loadgen.bench.engine.WinnowKind;
import dev.winnow.loadgen.bench.run.BenchReport.Row;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A report's latencies as an SVG: one panel of bars for each regime, solid up to p50 and pale up to
 * p99. Each panel has its own linear scale from zero, so lengths within it compare truly.
 */
final class ReportChart {
  private static final int WIDTH = 860;
  private static final int MARGIN = 16;
  private static final int BARS_LEFT = 200;
  private static final int BARS_WIDTH = 460;
  private static final int LINE = 24;
  private static final int BAR = 16;
  private static final String WINNOW_COLOR = "#0b7a5e";
  private static final String RIVAL_COLOR = "#5f6b7a";

  private final StringBuilder body = new StringBuilder();
  private int y = 4;

  private ReportChart() {}

  static String of(BenchReport report) {
    ReportChart chart = new ReportChart();
    String title = ReportTable.title(report.setup());
    chart.heading("Search latency in ms: p50 solid, p99 pale. Shorter is better.");
    chart.y += LINE - 4;
    chart.text(MARGIN, "", title);
    Map<String, List<Row>> regimes =
        report.rows().stream()
            .collect(Collectors.groupingBy(Row::regime, LinkedHashMap::new, Collectors.toList()));
    regimes.forEach(chart::panel);
    int height = chart.y + MARGIN + 4;
    return """
    <svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" viewBox="0 0 %s %s" role="img" \
    font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
    <title>%s</title>
    <rect width="100%%" height="100%%" fill="#fff"/>
    %s</svg>
    """
        .formatted(WIDTH, height, WIDTH, height, escape(title), chart.body);
  }

  private void panel(String regime, List<Row> rows) {
    y += LINE / 2;
    heading(regime);
    double scale = BARS_WIDTH / rows.stream().mapToDouble(Row::p99Ms).max().orElseThrow();
    for (Row row : rows) {
      y += LINE;
      boolean winnow = row.engine().equals(WinnowKind.NAME);
      String color = winnow ? WINNOW_COLOR : RIVAL_COLOR;
      text(BARS_LEFT - 8, " text-anchor=\"end\"", row.engine());
      bar(row.p99Ms() * scale, color, "0.3");
      bar(row.p50Ms() * scale, color, "1");
      String ratio =
          winnow || row.p50Ratio() == null ? "" : " (p50 " + number(row.p50Ratio(), 1) + "x)";
      text(
          BARS_LEFT + (int) (row.p99Ms() * scale) + 8,
          "",
          number(row.p50Ms(), 2) + " / " + number(row.p99Ms(), 2) + ratio);
    }
  }

  private void heading(String heading) {
    y += LINE;
    text(MARGIN, " font-weight=\"bold\"", heading);
  }

  private void bar(double length, String color, String opacity) {
    body.append(
        "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" fill=\"%s\" opacity=\"%s\"/>\n"
            .formatted(BARS_LEFT, y - BAR + 3, number(length, 1), BAR, color, opacity));
  }

  private void text(int x, String attributes, String text) {
    body.append("<text x=\"%s\" y=\"%s\"%s>%s</text>\n".formatted(x, y, attributes, escape(text)));
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;");
  }
}
