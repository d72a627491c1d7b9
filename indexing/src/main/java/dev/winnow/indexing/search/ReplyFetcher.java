package dev.winnow.indexing.search;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.LeafColumns;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.ScoredRecord;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchProfile;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The last step of a read: fetches the records of one reply, within the limit on its size, and
 * charges their memory to the caller first. For one thread.
 */
public final class ReplyFetcher {
  /** Roughly the objects that make up a record and its hit, without their contents. */
  private static final int RECORD_BYTES = 256;

  private final ReadContext read;
  private long bodyBytes;

  public ReplyFetcher(ReadContext read) {
    this.read = read;
  }

  /** The records of these documents, in the same order. */
  public List<FetchedRecord> records(int[] docs, Set<RecordPart> include, PrefetchMode mode)
      throws IOException {
    long bodies = RecordPart.needBody(include) ? bodyBytesOf(docs) : 0;
    bodyBytes += bodies;
    if (bodyBytes > SearchLimits.MAX_FETCH_BYTES) {
      throw new InvalidInputException(
          "the records hold %d bytes of text and metadata, and the limit for one reply is %d; ask for fewer"
              .formatted(bodyBytes, SearchLimits.MAX_FETCH_BYTES));
    }
    long vector = include.contains(RecordPart.VECTOR) ? read.space().vectorBytes() : 0;
    long utf8 = bodies;
    for (int doc : docs) {
      utf8 += read.ids().of(doc).length;
    }
    // One character beyond Latin-1 makes a string take two bytes for each.
    read.caller().reserve().accept(2 * utf8 + docs.length * (RECORD_BYTES + vector));
    return read.readers().fetcher(mode).fetch(read.searcher(), docs, include, read.newContext());
  }

  private long bodyBytesOf(int[] docs) throws IOException {
    LeafColumns column = new LeafColumns(read.reader(), DocumentLayout.BODY);
    long bytes = 0;
    for (int doc : docs) {
      bytes += column.length(doc);
    }
    return bytes;
  }

  /**
   * Turns a ranking into hits. A read that is out of time fails here at the latest.
   *
   * @param work what it took to make the ranking
   */
  SearchOutcome hits(Ranking ranking, Set<RecordPart> include, PrefetchMode mode, QueryContext work)
      throws IOException {
    long start = System.nanoTime();
    List<ScoredRecord> hits = new ArrayList<>(ranking.size());
    for (FetchedRecord record : records(ranking.docs(), include, mode)) {
      Ranking.Entry entry = ranking.entries().get(hits.size());
      hits.add(
          new ScoredRecord(
              record.id(),
              entry.score(),
              entry.vectorScore(),
              entry.textScore(),
              record.vector(),
              record.text(),
              record.metadataJson()));
    }
    work.checkTimeout();
    return new SearchOutcome(hits, profile(work, System.nanoTime() - start));
  }

  private static SearchProfile profile(QueryContext context, long fetchNanos) {
    Profile work = context.profile();
    return new SearchProfile(
        work.candidates(),
        work.visited(),
        work.pages(),
        work.runs(),
        work.prefetchedPages(),
        work.wastedPages(),
        work.stalls(),
        work.searchNanos(),
        work.rescoreNanos(),
        fetchNanos,
        context.rounds(),
        context.isCapped());
  }
}
