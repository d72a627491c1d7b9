package dev.winnow.loader.input;

import java.nio.charset.Charset;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What to assume about files in place of detecting it. Null, the default, means detect. Column
 * names match in any letter case, and may be dotted paths. A reader takes a copy when it is opened.
 */
public final class ReadOptions {
  public Role role = Role.BASE;
  public @Nullable Format format;
  public @Nullable String dataset;
  public @Nullable String idColumn;
  public String idPrefix = "";
  public @Nullable String vectorColumn;
  public @Nullable String textColumn;
  public @Nullable String vectorDtype;
  public List<String> columns = List.of();
  public List<String> skippedColumns = List.of();
  public List<String> stringColumns = List.of();
  @Nullable Charset encoding;
  public @Nullable Character separator;
  public @Nullable Character decimalMark;
  public boolean hasQuotes = true;
  public @Nullable Boolean hasEscapes;
  public Consumer<String> notes = _ -> {};

  /** Detects everything, and reads the {@link Role#BASE} vectors. */
  public ReadOptions() {}

  /** Sets what the files are read for. */
  public ReadOptions role(Role role) {
    this.role = role;
    return this;
  }

  /** Sets the format of the vector files. That of records files is always detected. */
  public ReadOptions format(@Nullable Format format) {
    this.format = format;
    return this;
  }

  /** Names the HDF5 dataset, the table of an SQL dump, or the path to the rows in JSON. */
  public ReadOptions dataset(@Nullable String name) {
    this.dataset = name;
    return this;
  }

  /** Names the id column. An empty name numbers the rows even if they have ids. */
  public ReadOptions idColumn(@Nullable String name) {
    this.idColumn = name;
    return this;
  }

  /** Sets what precedes the row number in the id of a row that has none of its own. */
  public ReadOptions idPrefix(String prefix) {
    this.idPrefix = prefix;
    return this;
  }

  /** Names the vector column, or the prefix of numbered columns that hold one value each. */
  public ReadOptions vectorColumn(@Nullable String name) {
    this.vectorColumn = name;
    return this;
  }

  /** Names the text column. An empty name means that there is none. */
  public ReadOptions textColumn(@Nullable String name) {
    this.textColumn = name;
    return this;
  }

  /** Sets the kind of number in vectors that are bytes or base64, by NumPy's name for it. */
  public ReadOptions vectorDtype(@Nullable String dtype) {
    this.vectorDtype = dtype;
    return this;
  }

  /** Names the columns of a file without a header: of the records files, if there are any. */
  public ReadOptions columns(Collection<String> names) {
    this.columns = List.copyOf(names);
    return this;
  }

  /** Says whether a backslash in a cell starts an escape, as in PostgreSQL's COPY format. */
  public ReadOptions escapes(@Nullable Boolean hasEscapes) {
    this.hasEscapes = hasEscapes;
    return this;
  }

  /** Leaves these columns out. */
  public ReadOptions skipColumns(Collection<String> names) {
    this.skippedColumns = List.copyOf(names);
    return this;
  }

  /** Keeps these CSV columns as strings, whatever they look like. */
  public ReadOptions stringColumns(Collection<String> names) {
    this.stringColumns = List.copyOf(names);
    return this;
  }

  /** Sets the encoding of text files that have no byte order mark. */
  public ReadOptions encoding(@Nullable Charset encoding) {
    this.encoding = encoding;
    return this;
  }

  /** Sets the separator of CSV cells. */
  public ReadOptions separator(@Nullable Character separator) {
    this.separator = separator;
    return this;
  }

  /** Sets the decimal mark of CSV numbers, a point or a comma. */
  public ReadOptions decimalMark(@Nullable Character mark) {
    this.decimalMark = mark;
    return this;
  }

  /** Says whether CSV cells may be quoted. If not, a quotation mark is a character like others. */
  public ReadOptions quotes(boolean hasQuotes) {
    this.hasQuotes = hasQuotes;
    return this;
  }

  /** Receives, on the reading thread, what was detected and what a user may want to correct. */
  public ReadOptions onNote(Consumer<String> notes) {
    this.notes = notes;
    return this;
  }

  public ReadOptions copy() {
    return new ReadOptions()
        .role(role)
        .format(format)
        .dataset(dataset)
        .idColumn(idColumn)
        .idPrefix(idPrefix)
        .vectorColumn(vectorColumn)
        .textColumn(textColumn)
        .skipColumns(skippedColumns)
        .stringColumns(stringColumns)
        .encoding(encoding)
        .separator(separator)
        .decimalMark(decimalMark)
        .quotes(hasQuotes)
        .escapes(hasEscapes)
        .columns(columns)
        .vectorDtype(vectorDtype)
        .onNote(notes);
  }

  public boolean skips(String column) {
    return skippedColumns.stream().anyMatch(column::equalsIgnoreCase);
  }

  /** Spells out every option that affects the rows read. */
  @Override
  public String toString() {
    return "role=%s format=%s dataset=%s id=%s vector=%s text=%s skip=%s strings=%s"
            .formatted(
                role,
                format,
                dataset,
                idColumn,
                vectorColumn,
                textColumn,
                skippedColumns,
                stringColumns)
        + " encoding=%s separator=%s decimal=%s quotes=%s prefix=%s"
            .formatted(encoding, separator, decimalMark, hasQuotes, idPrefix)
        + " escapes=%s columns=%s dtype=%s".formatted(hasEscapes, columns, vectorDtype);
  }
}
