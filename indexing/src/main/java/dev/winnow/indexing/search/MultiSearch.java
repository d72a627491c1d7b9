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
    NearestVectors vectors = new NearestVectors(read);
    Queue<Search> waiting = new ArrayDeque<>();
    for (SearchSpec request : requests) {
      try {
        waiting.add(new Search(read, vectors, request));
      } catch (InvalidInputException e) {
        throw new InvalidInputException("searches[" + waiting.size() + "]: " + e.getMessage(), e);
      }
    }
    int bytesPerFilter = read.reader().maxDoc() / Byte.SIZE;
    long filterBytes = waiting.stream().filter(Search::isFiltered).count() * bytesPerFilter;
    if (filterBytes > 0) {
      read.caller().reserve().accept(Math.min(filterBytes, MAX_FILTER_BYTES + bytesPerFilter));
    }
    ReplyFetcher reply = new ReplyFetcher(read);
    List<SearchOutcome> outcomes = new ArrayList<>();
    while (!waiting.isEmpty()) {
      List<Search> searches = takeWhatFits(waiting, bytesPerFilter);
      var queries = searches.stream().filter(Search::hasVector).map(Search::vectorQuery).toList();
      Iterator<Ranking> found = vectors.findAll(queries).iterator();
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
