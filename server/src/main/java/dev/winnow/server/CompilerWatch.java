package dev.winnow.server;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.LongSupplier;

/** Tells when the JVM's compiler has run out of work. For one thread. */
final class CompilerWatch {
  /** A compilation is counted only when it ends, and a long one takes most of a second. */
  private static final long WINDOW_NANOS = 1_000_000_000L;

  /** The compiler is quiet if it works for less than one part in this many. */
  private static final int QUIET_SHARE = 20;

  private final LongSupplier compilingMillis;
  private long windowStartNanos;
  private long millisAtStart;

  CompilerWatch(LongSupplier compilingMillis, long nowNanos) {
    this.compilingMillis = compilingMillis;
    this.windowStartNanos = nowNanos;
    this.millisAtStart = compilingMillis.getAsLong();
  }

  static CompilerWatch ofThisJvm(long nowNanos) {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    boolean measured = compiler != null && compiler.isCompilationTimeMonitoringSupported();
    return new CompilerWatch(measured ? compiler::getTotalCompilationTime : () -> 0, nowNanos);
  }

  boolean isQuiet(long nowNanos) {
    long windowNanos = nowNanos - windowStartNanos;
    if (windowNanos < WINDOW_NANOS) {
      return false;
    }
    long millis = compilingMillis.getAsLong();
    long busyNanos = (millis - millisAtStart) * 1_000_000;
    windowStartNanos = nowNanos;
    millisAtStart = millis;
    return busyNanos * QUIET_SHARE < windowNanos;
  }
}
