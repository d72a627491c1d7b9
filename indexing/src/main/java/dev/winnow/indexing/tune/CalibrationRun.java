package dev.winnow.indexing.tune;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.DataMark;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.recall.Calibrator;
import dev.winnow.rerank.recall.StandIns;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

/**
 * One background calibration of a collection, query by query. Each query may run on a later view
 * than the last, so that a run keeps no old files alive. For one thread.
 */
final class CalibrationRun {
  /** With fewer real queries than this, stored records say more. */
  static final int MIN_REAL_QUERIES = 100;

  /** Enough for a sampling error of about 0.002 at ten hits. */
  private static final int RECORDS = 800;

  /** A calibration is made again once this share of the records has changed. */
  private static final double RENEWING_CHANGE = 0.2;

  private final Calibrator calibrator = new Calibrator(DocumentLayout.VECTOR, 1, 10, 100);
  private final Rescorer rescorer;
  private final DataMark mark;
  private final StandIns standIns;

  /** The real queries in random order, or none if records stand in for them. */
  private final List<float[]> queries = new ArrayList<>();

  private final int wanted;
  private int steps;

  /** Begins a run on at least two records. */
  CalibrationRun(IndexReader reader, List<float[]> recent, Rescorer rescorer) {
    this.rescorer = rescorer;
    this.mark = DataMark.of(reader);
    long seed = mark.segments().hashCode() * 31L + mark.records();
    this.standIns = new StandIns(seed);
    if (recent.size() >= MIN_REAL_QUERIES) {
      queries.addAll(recent);
      Collections.shuffle(queries, new SplittableRandom(seed));
    }
    this.wanted = queries.isEmpty() ? Math.min(RECORDS, reader.numDocs()) : queries.size();
  }

  /** Whether the data has changed enough since {@code mark} for a new run. */
  static boolean hasChanged(DataMark mark, IndexReader reader) {
    return mark.changedShare(reader) >= RENEWING_CHANGE;
  }

  DataMark mark() {
    return mark;
  }

  /** The queries that have been measured. */
  int measured() {
    return calibrator.queries();
  }

  Calibration.Source source() {
    return queries.isEmpty() ? Calibration.Source.RECORDS : Calibration.Source.QUERIES;
  }

  /** Whether the queries so far already say much more than {@code last} does. */
  boolean isFarAheadOf(@Nullable Calibration last) {
    int known = last != null && last.source().compareTo(source()) >= 0 ? last.queries() : 0;
    return measured() >= Math.max(MIN_REAL_QUERIES, 2 * known);
  }

  boolean isComplete() {
    return steps >= wanted;
  }

  /** Runs one more query. */
  void step(IndexSearcher view) throws IOException {
    QueryContext context = new QueryContext();
    if (queries.isEmpty()) {
      int[] record = {standIns.next(view.getIndexReader())};
      float[] vector = rescorer.readVerified(view, DocumentLayout.VECTOR, record, context)[0];
      calibrator.add(view, rescorer, vector, record[0], context);
    } else {
      calibrator.add(view, rescorer, queries.get(steps), -1, context);
    }
    steps++;
  }

  /** What the queries so far show, of which there is at least one. */
  Calibration result(double target, double codesPerRead) {
    return new Calibration(
        calibrator.fit(target, !queries.isEmpty() && measured() >= MIN_REAL_QUERIES, codesPerRead),
        source(),
        measured(),
        Instant.now().truncatedTo(ChronoUnit.SECONDS),
        mark);
  }
}
