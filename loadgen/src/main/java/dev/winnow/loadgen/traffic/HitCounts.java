package dev.winnow.loadgen.traffic;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Every hit that one query got, and in how many replies, so that the replies can be graded after
 * the run without being kept. Any thread may add; read the fields once all have finished.
 */
final class HitCounts {
  final Map<String, Count> byId = new HashMap<>();
  long replies;

  static final class Count {
    double score;
    long replies;
    private long lastReply;
  }

  synchronized void add(List<SearchReply.Hit> hits) {
    replies++;
    for (SearchReply.Hit hit : hits) {
      Count count = byId.computeIfAbsent(hit.id(), _ -> new Count());
      // A record that a reply repeats counts once.
      if (count.lastReply != replies) {
        count.lastReply = replies;
        count.score = hit.score();
        count.replies++;
      }
    }
  }
}
