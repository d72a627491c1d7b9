package dev.winnow.loader;

import dev.winnow.loader.rows.RowReader;
import java.io.IOException;
import java.util.function.Consumer;
import tools.jackson.databind.json.JsonMapper;

/** Shows how a load would read its first rows, without a server. */
public final class DryRun {
  public static final int ROWS = 10;

  private DryRun() {}

  /**
   * Gives {@code lines} each record as a line of a bulk request, and notes the unreadable rows.
   *
   * @return whether all of these rows could be read
   */
  public static boolean show(LoadOptions options, Consumer<String> lines) throws IOException {
    try (RowReader reader = RowReader.open(options.files, options.records, options.reading)) {
      Loader.skip(reader, options.skippedRows);
      RowBatch batch = RowBatch.read(reader, ROWS);
      for (RowBatch.Line line : batch.lines) {
        lines.accept(JsonMapper.shared().writeValueAsString(line.row().toBulkLine()));
      }
      batch.unreadable.forEach(refusal -> options.notes.accept("would refuse " + refusal));
      if (batch.failure != null) {
        throw batch.failure;
      }
      if (batch.size() == 0) {
        throw new IOException(reader.place().file() + ": there are no rows to load");
      }
      return batch.unreadable.isEmpty();
    }
  }
}
