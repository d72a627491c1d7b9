package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.graph.Scored;
import java.util.Arrays;
import org.apache.lucene.util.LongHeap;

/** The best few {@link Scored} nodes seen so far. */
final class Beam {
  private final LongHeap heap;
  private final int width;
  private float floor = Float.NEGATIVE_INFINITY;

  Beam(int width) {
    this.heap = new LongHeap(width);
    this.width = width;
  }

  /** The score that a newcomer has to beat. */
  float floor() {
    return floor;
  }

  int width() {
    return width;
  }

  boolean isFull() {
    return heap.size() == width;
  }

  void offer(float score, int id) {
    if (!isFull()) {
      heap.push(Scored.pack(score, id));
    } else if (score > floor) {
      heap.updateTop(Scored.pack(score, id));
    }
    if (isFull()) {
      floor = Scored.score(heap.top());
    }
  }

  /** The nodes, worst first. */
  long[] ranked() {
    long[] nodes = new long[heap.size()];
    for (int i = 0; i < nodes.length; i++) {
      nodes[i] = heap.get(i + 1);
    }
    Arrays.sort(nodes);
    return nodes;
  }
}
