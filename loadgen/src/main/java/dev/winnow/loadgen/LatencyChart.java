package dev.winnow.loadgen;

import static dev.winnow.loadgen.Text.format;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * An SVG line chart of milliseconds, for a page or a file of its own. The scale is logarithmic,
 * which keeps the median readable beside a stall.
 */
public final class LatencyChart {
  private static final int LEFT = 64;
  private static final int TOP = 20;
  private static final int BOTTOM = 280;
  private static final int LEGEND_WIDTH = 200;
  private static final int CHARACTER_WIDTH = 7;
  private static final int MAX_DOTS = 25;
  private static final List<String> COLORS =
      List.of("#0b9a74", "#2b7de0", "#d9690f", "#a05cd6", "#d6456b", "#8c959f", "#a8901a");

  /** A labelled place on the horizontal axis. */
  public record Tick(double x, String label) {}

  private record Point(double x, double ms) {}

  private final String caption;
  private final double maxX;
  private final List<Tick> ticks;
  private final int right;
  private final Map<String, List<Point>> lines = new LinkedHashMap<>();
  private final StringBuilder svg = new StringBuilder();
  private final DoubleSummaryStatistics decades = new DoubleSummaryStatistics();

  /** A chart from 0 to {@code maxX}, with the caption under its horizontal axis. */
  public LatencyChart(String caption, double maxX, List<Tick> ticks) {
    this.caption = caption;
    this.maxX = maxX;
    this.ticks = ticks;
    int longest = ticks.stream().mapToInt(tick -> tick.label.length()).max().orElse(0);
    right = LEFT + Math.max(560, ticks.size() * longest * CHARACTER_WIDTH);
  }

  /** The same with ticks at round numbers. */
  public static LatencyChart linear(String caption, double maxX) {
    double unit = Math.pow(10, Math.floor(Math.log10(maxX / 2)));
    double step = unit * (maxX / unit > 10 ? 2 : maxX / unit > 4 ? 1 : 0.5);
    List<Tick> ticks = new ArrayList<>();
    for (int i = 0; i * step <= maxX * 1.001; i++) {
      ticks.add(new Tick(i * step, label(i * step)));
    }
    return new LatencyChart(caption, maxX, ticks);
  }

  /** Adds a stretch to the line of that name. The scale cannot show NaN or 0, so they are gaps. */
  public <T> LatencyChart line(
      String name, List<T> rows, ToDoubleFunction<T> x, ToDoubleFunction<T> ms) {
    List<Point> points = lines.computeIfAbsent(name, _ -> new ArrayList<>());
    points.add(new Point(0, Double.NaN));
    rows.forEach(row -> points.add(new Point(x.applyAsDouble(row), ms.applyAsDouble(row))));
    for (Point point : points) {
      if (point.ms > 0) {
        decades.accept(Math.floor(Math.log10(point.ms)));
        decades.accept(Math.floor(Math.log10(point.ms)) + 1);
      }
    }
    return this;
  }

  /** Draws the chart. Call it once, after the last line is added. */
  public String svg() {
    svg.append(
        format(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' role='img'",
            right + LEGEND_WIDTH, BOTTOM + 50));
    svg.append(" font-family='sans-serif' font-size='12' fill='CanvasText'>\n");
    svg.append(Text.element("title", caption));
    svg.append("<rect width='100%' height='100%' fill='Canvas'/>\n");
    if (decades.getCount() > 0) {
      drawAxes();
      List<String> names = List.copyOf(lines.keySet());
      lines.forEach((name, points) -> draw(name, points, names.indexOf(name)));
    }
    return svg.append("</svg>\n").toString();
  }

  private void drawAxes() {
    boolean fine = decades.getMax() - decades.getMin() <= 3;
    for (double decade = decades.getMin(); decade <= decades.getMax(); decade++) {
      for (int multiple : fine && decade < decades.getMax() ? List.of(1, 2, 5) : List.of(1)) {
        double ms = multiple * Math.pow(10, decade);
        gridLine(format("M%d %.1fH%d", LEFT, y(ms), right));
        text(LEFT - 8, y(ms) + 4, "end", label(ms) + " ms");
      }
    }
    for (Tick tick : ticks) {
      gridLine(format("M%.1f %dV%d", x(tick.x), TOP, BOTTOM));
      text(x(tick.x), BOTTOM + 18, "middle", tick.label);
    }
    text(LEFT, BOTTOM + 40, "start", caption);
  }

  private void draw(String name, List<Point> points, int index) {
    String color = COLORS.get(index % COLORS.size());
    svg.append(format("<g fill='%s'>", color));
    text(right + 16, TOP + 4 + 18 * index, "start", name);
    StringBuilder path = new StringBuilder();
    boolean joined = false;
    for (Point point : points) {
      if (point.ms > 0) {
        path.append(format("%s%.1f %.1f", joined ? "L" : "M", x(point.x), y(point.ms)));
        if (points.size() <= MAX_DOTS || !joined) {
          svg.append(format("<circle r='3' cx='%.1f' cy='%.1f'/>", x(point.x), y(point.ms)));
        }
      }
      joined = point.ms > 0;
    }
    svg.append(
        format("<path fill='none' stroke='%s' stroke-width='2' d='%s'/></g>\n", color, path));
  }

  private double x(double value) {
    return LEFT + (right - LEFT) * value / maxX;
  }

  private double y(double ms) {
    double share = (Math.log10(ms) - decades.getMin()) / (decades.getMax() - decades.getMin());
    return BOTTOM - (BOTTOM - TOP) * share;
  }

  private void gridLine(String path) {
    svg.append(format("<path stroke='gray' stroke-opacity='0.3' d='%s'/>", path));
  }

  private void text(double x, double y, String anchor, String text) {
    svg.append(Text.element(format("text x='%.1f' y='%.1f' text-anchor='%s'", x, y, anchor), text));
  }

  private static String label(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
