package dev.winnow.loadgen.bench.measure;

import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.loadgen.bench.data.IndexShelf;
import dev.winnow.loadgen.bench.measure.Frontier.Point;
import java.util.List;

/** An open index, the engines to measure on it, and the settings at which they reach the recall. */
public record Subject(
    IndexShelf.Entry entry, OpenIndex index, List<String> engines, List<Point> frontier) {}
