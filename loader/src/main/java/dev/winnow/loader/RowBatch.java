package dev.winnow.loader;

import dev.winnow.client.BulkResult;
import dev.winnow.client.Refresh;
import dev.winnow.loader.rows.BadRowException;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.RowReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Consecutive rows, encoded for one request. One thread has it at a time. */
final class RowBatch {
  private static final int MAX_BYTES = 8 << 20;

  /** The rows that could be read. */
  final List<Row> rows = new ArrayList<>();

  final Set<String> ids = new HashSet<>();

  /** The rows that could not be read or that the server refused, by their number in the load. */
  final SortedMap<Long, BadRowException> refusals = new TreeMap<>();

  private final List<byte[]> lines = new ArrayList<>();
  private final List<Long> numbers = new ArrayList<>();

  /** The reader's row count and progress after this batch. */
  long endRow;

  final double endShare;
  boolean isLast;

  /** Why reading stopped after these rows, which are good and still to be sent. */
  @Nullable IOException failure;

  RowBatch(RowReader reader, int maxRows) {
    long bytes = 0;
    for (endRow = reader.rowsRead();
        rows.size() + refusals.size() < maxRows && bytes < MAX_BYTES;
        endRow++) {
      try {
        Row row = reader.next();
        if (row == null) {
          isLast = true;
          break;
        }
        rows.add(row);
        ids.add(row.id());
        numbers.add(endRow);
        lines.add(JsonMapper.shared().writeValueAsBytes(row.toBulkLine(Row::base64)));
        bytes += lines.getLast().length;
      } catch (BadRowException e) {
        refusals.put(endRow, e);
        bytes += String.valueOf(e.content()).length();
      } catch (IOException e) {
        failure = e;
        isLast = true;
        break;
      }
    }
    endShare = reader.progress();
  }

  /** Sends the rows, and returns those that the server took. */
  List<Row> send(Sender sender, Refresh refresh) throws InterruptedException {
    List<Row> stored = new ArrayList<>();
    Map<Integer, BulkResult.LineError> errors = sender.send(lines, refresh);
    for (int i = 0; i < rows.size(); i++) {
      Row row = rows.get(i);
      BulkResult.LineError error = errors.get(i);
      if (error == null) {
        stored.add(row);
      } else {
        Object content = row.toBulkLine(vector -> vector);
        refusals.put(numbers.get(i), new BadRowException(row.place(), error.detail(), content));
      }
    }
    return stored;
  }
}
