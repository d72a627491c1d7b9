package dev.winnow.loadgen.bench.measure;

import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.OpenIndex.Variant;

/** An engine, run in one way at one setting, with what holds its index in the regime. */
public record Contender(String engine, Variant variant, Setting setting, Residency residency) {}
