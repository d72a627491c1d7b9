package dev.winnow.loader;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.winnow.loader.rows.BadRowException;
import dev.winnow.loader.rows.Row;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** The file of refused rows: JSON Lines that load again once mended. Made at the first refusal. */
final class RefusedRows implements Closeable {
  private final boolean appends;
  private @Nullable Path file;
  private @Nullable OutputStream out;
  private long count;

  /**
   * A load that starts past the first row adds to the file, which holds the refusals of the rows
   * before. With no file, this picks an unused name.
   */
  RefusedRows(Checkpoint.State start) {
    this.file = start.refusedFile();
    this.count = start.refused();
    this.appends = start.rows() > 0;
  }

  long count() {
    return count;
  }

  /** The file, or null while there is no refused row. */
  @Nullable Path file() {
    return count == 0 ? null : file;
  }

  void add(Collection<BadRowException> refusals) throws IOException {
    if (refusals.isEmpty()) {
      return;
    }
    try {
      if (out == null) {
        out = new BufferedOutputStream(open());
      }
      for (BadRowException refusal : refusals) {
        out.write(JsonMapper.shared().writeValueAsBytes(line(refusal)));
        out.write('\n');
      }
      out.flush();
    } catch (IOException e) {
      throw new IOException(
          "cannot write refused rows to %s (%s); name another file with --refused"
              .formatted(file, e.getClass().getSimpleName()),
          e);
    }
    count += refusals.size();
  }

  private OutputStream open() throws IOException {
    if (file != null) {
      return appends ? Files.newOutputStream(file, CREATE, APPEND) : Files.newOutputStream(file);
    }
    for (int n = 1; ; n++) {
      file = Path.of(n == 1 ? "refused.jsonl" : "refused-" + n + ".jsonl");
      try {
        return Files.newOutputStream(file, CREATE_NEW);
      } catch (FileAlreadyExistsException _) {
        // It holds an earlier load's rows, and may be this load's input.
      }
    }
  }

  private static Map<Object, Object> line(BadRowException refusal) {
    Map<String, Object> why = new LinkedHashMap<>();
    why.put("file", refusal.place().file());
    why.put(refusal.place().unit(), refusal.place().number());
    why.put("reason", refusal.reason());
    Map<Object, Object> line = new LinkedHashMap<>();
    line.put(Row.REFUSAL_KEY, why);
    if (refusal.content() instanceof Map<?, ?> record) {
      line.putAll(record);
    } else if (refusal.content() != null) {
      why.put("content", refusal.content());
    }
    return line;
  }

  @Override
  public void close() throws IOException {
    if (out != null) {
      out.close();
    }
  }
}
