package dev.winnow.indexing.search;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchSpec;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;

/** Takes many searches through each step together, on one view, so that they share their reads. */
final class MultiSearch {
  /** A search holds its filter's matches until it ends, so only this much of them runs at once. */
  private static final long MAX_FILTER_BYTES = 32 << 20;

  private MultiSearch() {}

  /** Checks every request before any is run. */
  static List<SearchOutcome> run(ReadContext read, List<SearchSpec> requests) throws IOException {
    Queue<Search> waiting = new ArrayDeque<>();
    for (SearchSpec request : requests) {
      try {
        waiting.add(new Search(read, request));
      } catch (InvalidInputException e) {
        throw new InvalidInputException("searches[" + waiting.size() + "]: " + e.getMessage(), e);
      }
    }
    ReplyFetcher reply = new ReplyFetcher(read);
    List<SearchOutcome> outcomes = new ArrayList<>();
    while (!waiting.isEmpty()) {
      List<Search> searches = takeWhatFits(waiting, read.reader().maxDoc() / Byte.SIZE);
      var queries = searches.stream().filter(Search::hasVector).map(Search::vectorQuery).toList();
      Iterator<Ranking> found = new NearestVectors(read).findAll(queries).iterator();
      for (Search search : searches) {
        Ranking nearest = search.hasVector() ? found.next() : Ranking.EMPTY;
        outcomes.add(search.fetch(search.rank(nearest), reply));
      }
    }
    return outcomes;
  }

  private static List<Search> takeWhatFits(Queue<Search> waiting, int bytesPerFilter) {
    List<Search> taken = new ArrayList<>();
    long bytes = 0;
    while (!waiting.isEmpty() && bytes < MAX_FILTER_BYTES) {
      taken.add(waiting.remove());
      bytes += taken.getLast().isFiltered() ? bytesPerFilter : 0;
    }
    return taken;
  }
}
