package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.Key.Mark;
import dev.winnow.indexing.model.InvalidInputException;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Term;
import org.apache.lucene.util.Bits;

/**
 * Stops a slip that would change every record. In {@code {"id": {"$nin": ["keep"]}}}, {@code id} is
 * a metadata key. If no record has it, all of them match, {@code keep} too.
 */
public final class IdGuard {
  private static final List<String> MISTAKEN_FOR_THE_ID = List.of("id", "_id");

  private IdGuard() {}

  /**
   * Checks the filter of a delete, an update or a replace against the records that it would change.
   *
   * @throws InvalidInputException if it negates a condition on {@code id} or {@code _id}, and no
   *     live record has that key
   */
  public static void check(RecordFilter filter, IndexReader reader) throws IOException {
    for (String key : MISTAKEN_FOR_THE_ID) {
      if (negates(filter, key, false) && !anyRecordHas(key, reader)) {
        throw new InvalidInputException(
            "filter: \"%s\" is read as a metadata key, and no record has it, so its negation would match every record; for the record's id write \"$id\""
                .formatted(key));
      }
    }
  }

  private static boolean negates(RecordFilter filter, String key, boolean negated) {
    return switch (filter) {
      case RecordFilter.And and -> and.clauses().stream().anyMatch(c -> negates(c, key, negated));
      case RecordFilter.Or or -> or.clauses().stream().anyMatch(c -> negates(c, key, negated));
      case RecordFilter.Not not -> negates(not.clause(), key, !negated);
      case RecordFilter.OnKey condition -> negated && condition.key().equals(key);
      case RecordFilter.IdIn _, RecordFilter.IdPrefix _, RecordFilter.Text _ -> false;
    };
  }

  private static boolean anyRecordHas(String key, IndexReader reader) throws IOException {
    Term exists = new Term(MetadataFields.TERMS, new Key(key).term(Mark.EXISTS));
    for (LeafReaderContext leaf : reader.leaves()) {
      PostingsEnum docs = leaf.reader().postings(exists, PostingsEnum.NONE);
      Bits live = leaf.reader().getLiveDocs();
      while (docs != null && docs.nextDoc() != PostingsEnum.NO_MORE_DOCS) {
        if (live == null || live.get(docs.docID())) {
          return true;
        }
      }
    }
    return false;
  }
}
