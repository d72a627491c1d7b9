package dev.winnow.loader;

import dev.winnow.loader.rows.BadRowException;
import dev.winnow.loader.rows.Place;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.RowReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Consecutive rows, encoded for one request. It does not change once it has been read. */
final class RowBatch {
  private static final int MAX_BYTES = 8 << 20;

  /** A row, and where its line starts in the body. */
  record Line(Row row, Place place, long number, boolean isNumbered, int offset) {}

  final List<Line> lines = new ArrayList<>();
  final List<Refusal> unreadable = new ArrayList<>();
  private final Set<String> ids = new HashSet<>();
  private byte[] body = {};

  /** The reader's row count and progress after this batch. */
  long endRow;

  double endShare;
  boolean isLast;

  /** Why reading stopped after these rows, which are good and still to be sent. */
  @Nullable IOException failure;

  private RowBatch() {}

  static RowBatch read(RowReader reader, int maxRows) {
    RowBatch batch = new RowBatch();
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    long unreadableChars = 0;
    batch.endRow = reader.rowsRead();
    while (batch.size() < maxRows && body.size() + unreadableChars < MAX_BYTES) {
      try {
        Row row = reader.next();
        if (row == null) {
          batch.isLast = true;
          break;
        }
        batch.lines.add(
            new Line(row, reader.place(), batch.endRow, reader.isNumbered(), body.size()));
        batch.ids.add(row.id());
        body.writeBytes(encode(row));
        body.write('\n');
      } catch (BadRowException e) {
        batch.unreadable.add(new Refusal(batch.endRow, e.place(), e.reason(), e.content()));
        unreadableChars += String.valueOf(e.content()).length();
      } catch (IOException e) {
        batch.failure = e;
        batch.isLast = true;
        break;
      }
      batch.endRow++;
    }
    batch.body = body.toByteArray();
    batch.endShare = reader.progress();
    return batch;
  }

  private static byte[] encode(Row row) {
    return JsonMapper.shared().writeValueAsBytes(row.toBulkLine(Row::base64));
  }

  boolean hasId(String id) {
    return ids.contains(id);
  }

  int size() {
    return lines.size() + unreadable.size();
  }

  /** The request's body, without its first {@code skipped} lines. */
  InputStream bodyAfter(int skipped) {
    int offset = lines.get(skipped).offset;
    return new ByteArrayInputStream(body, offset, body.length - offset);
  }

  boolean sharesAnIdWith(RowBatch other) {
    return !Collections.disjoint(ids, other.ids);
  }
}
