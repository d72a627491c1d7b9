package dev.winnow.langchain4j;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.Hit;
import dev.winnow.client.Metric;
import java.util.List;

/** Refuses a collection whose scores are not the cosines that LangChain4j expects. Thread-safe. */
final class CosineCheck {
  /** Far more than rounding can account for. */
  private static final double TOLERANCE = 0.01;

  private final CollectionClient collection;
  private volatile boolean hasAsked;

  CosineCheck(CollectionClient collection) {
    this.collection = collection;
  }

  void beforeSearch() {
    if (!hasAsked && collection.info().metric() != Metric.COSINE) {
      throw refusal("is " + collection.info().metric());
    }
    hasAsked = true;
  }

  /** Judges by a hit, with its vector, since an alias may have been switched since the asking. */
  void afterSearch(float[] query, List<Hit> hits) {
    if (!hits.isEmpty()) {
      float[] found = hits.getFirst().vector().orElseThrow();
      double cosine = dot(query, found) / Math.sqrt(dot(query, query) * dot(found, found));
      double score = hits.getFirst().vectorScore().orElse(hits.getFirst().score());
      if (Math.abs(score - cosine) > TOLERANCE) {
        throw refusal("scores by another metric");
      }
    }
  }

  /** In doubles, so that very short and very long vectors are judged rightly too. */
  private static double dot(float[] a, float[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += (double) a[i] * b[i];
    }
    return sum;
  }

  private IllegalStateException refusal(String finding) {
    return new IllegalStateException(
        "LangChain4j's scores need a cosine collection, but '"
            + collection.name()
            + "' "
            + finding);
  }
}
