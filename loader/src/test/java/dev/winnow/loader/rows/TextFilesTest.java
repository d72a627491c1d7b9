package dev.winnow.loader.rows;

import static dev.winnow.loader.rows.SampleFiles.flags;
import static dev.winnow.loader.rows.SampleFiles.rows;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.loader.rows.SampleFiles.Outcome;
import dev.winnow.loader.rows.SampleFiles.Seen;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** CSV and JSON as people, spreadsheets and other stores write them. */
class TextFilesTest {
  private static final String CSV = "id,text,n,vector\na,café,1.5,[1 2]\nb,tea,2,[3 4]\n";
  private static final String A = "{\"id\":\"a\",\"text\":\"café\",\"n\":1.5,\"vector\":[1,2]}";
  private static final String B = "{\"id\":\"b\",\"text\":\"tea\",\"n\":2,\"vector\":[3,4]}";
  private static final List<Seen> CLEAN =
      List.of(
          new Seen("a", List.of(1f, 2f), "café", Map.of("n", 1.5)),
          new Seen("b", List.of(3f, 4f), "tea", Map.of("n", 2L)));

  @TempDir Path folder;

  private Outcome read(String content) throws IOException {
    return read(content, new ReadOptions());
  }

  private Outcome read(String content, ReadOptions options) throws IOException {
    return SampleFiles.read(Files.writeString(folder.resolve("data"), content), options);
  }

  private Outcome readColumn(char separator, ReadOptions options, String... cells)
      throws IOException {
    StringBuilder csv = new StringBuilder("vector" + separator + "x\n");
    for (String cell : cells) {
      csv.append("[1 2]").append(separator).append('"').append(cell).append("\"\n");
    }
    return read(csv.toString(), options);
  }

  private List<Object> column(char separator, String... cells) throws IOException {
    Outcome outcome = readColumn(separator, new ReadOptions(), cells);
    assertThat(rows(outcome)).hasSameSizeAs(cells);
    return outcome.column("x");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CSV,
        "id,text,n,vector\r\n\r\na,café,1.5,[1 2]\r  \n,,,\nb,tea,2,[3 4]",
        "Embeddings, March\n\nExported,today\n" + CSV,
        "Report;;;\nID ;TEXT;n;Embedding;\na;café;1,5;[1, 2];\nb;tea;2;[3, 4];\n;;;;\n",
        "sep=|\n_id|text|n|values\na|café|1.5|1,2\nb|tea|2|3,4\n",
        "emb, n, text, id\n\"[1, 2]\", 1.5, \"café\", a\n\"[3, 4]\", 2, tea , b\n",
        "id\tgone\ttext\tn\tvector\na\t\tcafé\t1.5\t1 2\nb\t\ttea\t2\t3 4\n",
        "id,text,n,v2,v1\na,café,1.5,2,1\n\ufeffid,text,n,v2,v1\nb,tea,2,4,3\n",
        "Details,,Values,\n" + CSV,
        "```csv\n" + CSV + "```\n",
        A + "\n" + B + "\n",
        "// export\r\n" + A + "\r\n \r\n\ufeff" + B,
        A + B,
        A + ",\n" + B,
        "[" + A + "," + B + "]",
        "[\n" + A + ",\n" + B + ",\n]\n",
        "[" + A + "]\n[" + B + "]\n",
        "{\n\"id\":\"a\",\"text\":\"café\",\n\"n\":1.5,\"vector\":[1,2]\n}\n" + B,
        "{\"id\":\"a\",\"text\":\"café\",\n \"n\":1.5,\"vector\":[1,2]}\n" + B,
        "{\"id\":\"a\",\"text\":\"café\",\"metadata\":{\"n\":1.5},\"vector\":\"AACAPwAAAEA=\"}\n"
            + B
      })
  void untidyFilesReadAsTheCleanOne(String content) throws IOException {
    assertThat(rows(read(content))).isEqualTo(CLEAN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void aByteOrderMarkNamesTheEncoding(String encoding) throws IOException {
    for (String content : List.of(CSV, A + "\n" + B, "[" + A + "," + B + "]")) {
      Path file = folder.resolve("data");
      Files.writeString(file, "\ufeff" + content, Charset.forName(encoding));
      assertThat(rows(SampleFiles.read(file))).isEqualTo(CLEAN);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
  void utf16WithoutAMarkAsksForItsEncoding(String encoding) throws IOException {
    for (var named : Map.of("data", CSV, "a.csv", CSV, "a.jsonl", A + "\n" + B).entrySet()) {
      Path file =
          Files.writeString(
              folder.resolve(named.getKey()), named.getValue(), Charset.forName(encoding));
      assertThat(SampleFiles.read(file).failure()).contains("--encoding utf-16le or utf-16be");
      assertThat(rows(SampleFiles.read(file, flags("--encoding", encoding)))).isEqualTo(CLEAN);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {CSV, "\n" + A + "\n" + B, "[\n" + A + "," + B + "]"})
  void otherEncodingsAreNotGuessed(String content) throws IOException {
    Path file = Files.writeString(folder.resolve("data"), content, ISO_8859_1);
    Outcome outcome = SampleFiles.read(file);
    assertThat(outcome.ids()).containsExactly("b");
    assertThat(outcome.refusals()).singleElement().asString().contains("line 2", "--encoding");
    assertThat(rows(SampleFiles.read(file, flags("--encoding", "latin-1")))).isEqualTo(CLEAN);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[0.5, -2]",
        "[ 5.e-01\n -2. ]",
        "{0.5,-2}",
        "(0.5; -2)",
        "0.5 -2",
        "0,5;-2",
        "[0,5 -2,0]",
        "[[0.5, -2]]",
        "array([0.5, -2.], dtype=float32)",
        "tensor([0.5, -2.], device='cuda:0')",
        "[np.float64(0.5), np.float64(-2.0)]",
        "['0.5', '-2']",
        "AAAAPwAAAMA="
      })
  void vectorsInOneCell(String cell) throws IOException {
    assertThat(rows(read("id,vector\na,\"" + cell + "\"\n")).getFirst().vector())
        .containsExactly(0.5f, -2f);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "[1, nan] | has 'nan' at position 1",
        "[1, 1e39] | too large for float32",
        "[1, 2f] | has '2f' at position 1",
        "[1.5,,2] | nothing at position 1",
        "[0,5, 1,5] | could separate values or mark decimals",
        "[[1, 2], [3, 4]] | several vectors",
        "[] | the vector is empty",
        "'' | the row has no vector",
      })
  void aBadVectorCostsOnlyItsRow(String cell, String reason) throws IOException {
    Outcome outcome = read("vector,n\n[1 2],1\n\"" + cell + "\",2\n[3 4],3\n");
    assertThat(outcome.ids()).containsExactly("0", "2");
    assertThat(outcome.refusals()).singleElement().asString().contains("data, line 3: ", reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"id\":1,\"vector\":[NaN,1]} | NaN at position 0",
        "{\"id\":1,\"vector\":[1,1],\"x\":Infinity} | column 'x': infinity",
        "{\"vector\":[1,1]} | the row has no id",
        "{\"id\":1.5,\"vector\":[1,1]} | the id is 1.5",
        "{\"id\":\"1.23457E+17\",\"vector\":[1,1]} | rounded by a spreadsheet",
        "{\"id\":1,\"id\":2,\"vector\":[1,1]} | Duplicate",
        "{id:1} | broken JSON at column 2",
        "{\"id\":1,\"vector\":[1,1],\"a\":1,\"a.b\":2} | another column also sets 'a'",
        "7 | a row must be an object",
      })
  void aBadLineCostsOnlyItself(String line, String reason) throws IOException {
    Outcome outcome = read(A + "\n" + line + "\n" + B);
    assertThat(outcome.rows()).isEqualTo(CLEAN);
    assertThat(outcome.refusals()).singleElement().asString().contains("data, line 2: ", reason);
  }

  @ParameterizedTest
  @ValueSource(strings = {"d0,d1,d2\n", "# from savetxt\n", ""})
  void aBadFirstCellDoesNotHideATableOfNumbers(String header) throws IOException {
    Outcome outcome = read(header + "#DIV/0!,0.5,1\n\"1,234.5\",\u22122,3\n4,5,6\n");
    assertThat(outcome.ids()).containsExactly("1", "2");
    assertThat(outcome.rows().getFirst().vector()).containsExactly(1234.5f, -2f, 3f);
    assertThat(outcome.refusals()).singleElement().asString().contains("'#DIV/0!' at position 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"d0;d1\n", "A title\n\n", ""})
  void aTableOfNumbersMayHaveDecimalCommas(String header) throws IOException {
    assertThat(rows(read(header + "1.234,5;0,5\n1,250;-2\n")))
        .extracting(Seen::vector)
        .containsExactly(List.of(1234.5f, 0.5f), List.of(1.25f, -2f));
  }

  @Test
  void wrappedVectorsAreNotTakenForATableOfNumbers() throws IOException {
    String row = "a,\"[0.5 1.5\n 2.5 3.5 4.5\n 5.5 6.5 7.5\n 8.5]\"\n";
    assertThat(rows(read("name,openai\n" + row + row)))
        .hasSize(2)
        .allMatch(seen -> seen.vector().size() == 9);
  }

  @Test
  void aTotalsRowIsNoted() throws IOException {
    assertThat(read("id,d0,d1\na,1,2\nTotal,1,2\n").notes())
        .anyMatch(note -> note.contains("line 3: the last row looks like totals"));
  }

  @Test
  void aHeaderThatDoesNotDecodeFailsTheFile() throws IOException {
    Path file = Files.writeString(folder.resolve("data"), "année,vector\n1,[1 2]\n", ISO_8859_1);
    assertThat(SampleFiles.read(file).failure()).contains("line 1", "--encoding");
  }

  @Test
  void aColumnHasOneType() throws IOException {
    assertThat(column(',', "10115", "01067")).containsExactly("10115", "01067");
    assertThat(column(',', "1984", "Emma", "NA")).containsExactly("1984", "Emma", "NA");
    assertThat(column(',', "9007199254740993", "NA", "", "1e3", "1,234.5"))
        .containsExactly(9007199254740993L, null, null, 1000.0, 1234.5);
    assertThat(column(',', "1,2", "3,4")).containsExactly("1,2", "3,4");
    assertThat(column(';', "1.234,5", "1,234", "1\u00a0000")).containsExactly(1234.5, 1.234, 1000L);
    assertThat(column(',', "TRUE", "false")).containsExactly(true, false);
    assertThat(column(',', "2024-01-31 12:30:00")).containsExactly("2024-01-31T12:30:00");
    assertThat(column(',', "{'a': True, 'b': None, 'c': 'None\\xa0'}", "['x' 'y']"))
        .containsExactly(Map.of("a", true, "c", "None\u00a0"), List.of("x", "y"));
    ReadOptions asStrings = flags("--string-columns", "X");
    assertThat(readColumn(',', asStrings, "1.10").column("x")).containsExactly("1.10");
  }

  @Test
  void oneAmountDoesNotChangeAColumnOfNumbers() throws IOException {
    assertThat(column(';', "1", "2", "3", "$4")).containsExactly(1L, 2L, 3L, "$4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2024-01-31 12:30:00", "['x']"})
  void aStringAmongTimesOrListsIsNoted(String usual) throws IOException {
    assertThat(readColumn(',', new ReadOptions(), usual, usual, "soon").notes())
        .anyMatch(note -> note.contains("column 'x': 'soon' is unlike"));
  }

  @Test
  void theValuesOfAnUpdateAreReadAsThoseOfAnUpsert() throws IOException {
    String lines =
        """
        {"op": "update", "id": "a", "vector": "[1 2]", "metadata": {"x": NaN, "y": null}}
        {"op": "update", "id": "a", "metadata": {"x": Infinity}}
        """;
    Path file = Files.writeString(folder.resolve("updates.jsonl"), lines);
    try (RowReader reader = RowReader.open(List.of(file), List.of(), new ReadOptions())) {
      assertThat(reader.next().toBulkLine(Arrays::toString))
          .hasToString("{id=a, vector=[1.0, 2.0], op=update, metadata={y=null}}");
      assertThatThrownBy(reader::next).hasMessageContaining("line 2: infinity cannot be stored");
    }
  }

  @Test
  void anAmbiguousNumberIsNotGuessed() throws IOException {
    assertThat(readColumn(';', new ReadOptions(), "1.234").refusals())
        .singleElement()
        .asString()
        .contains("line 2: column 'x': '1.234' could be 1.234 or 1234", "--decimal");
    assertThat(readColumn(';', flags("--decimal", ","), "1.234").column("x"))
        .containsExactly(1234L);
    assertThat(column(',', "1.234")).containsExactly(1.234);
  }

  @Test
  void valuesThatFiltersWouldMissAreNoted() throws IOException {
    assertThat(readColumn(',', new ReadOptions(), "31/01/2024", "01/02/2024").notes())
        .filteredOn(note -> note.contains("stored as a string"))
        .singleElement()
        .asString()
        .contains("'31/01/2024'");
    assertThat(readColumn(',', new ReadOptions(), "1", "2", "about 3").notes())
        .anyMatch(note -> note.contains("'about 3' is unlike"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"n/a\" 7.25 12", "7.25 \"n/a\" \"n/a\"", "true false \"n/a\""})
  void aStringAmongNumbersOrBooleansIsNotedOnceInJsonToo(String values) throws IOException {
    String lines = values.replaceAll("\\S+", "{\"vector\": [1, 2], \"a\": {\"b\": $0}}\n");
    assertThat(read(lines).notes())
        .filteredOn(note -> note.contains("stored as a string"))
        .singleElement()
        .asString()
        .contains("column 'a.b': 'n/a' is unlike");
  }

  @Test
  void ambiguousColumnsNeedAFlag() throws IOException {
    String row = "{\"id\":1,\"_id\":2,\"title_vec\":[1,2],\"openai\":[0.5,1],\"tags\":[1,2]}";
    assertThat(read(row).failure()).contains("'id', '_id'; choose with --id-column");
    ReadOptions options = flags("--id-column", "_ID");
    assertThat(read(row, options).failure())
        .contains("any of 'title_vec', 'openai'; choose with --vector-column");
    options.vectorColumn = "openai";
    options.skippedColumns = List.of("title_vec");
    assertThat(rows(read(row, options)))
        .containsExactly(
            new Seen("2", List.of(0.5f, 1f), null, Map.of("id", 1L, "tags", List.of(1L, 2L))));
    assertThat(read(row, options.with(o -> o.textColumn = "body")).failure())
        .contains("no column is called 'body'");
    assertThat(read("id,id,vector\n1,2,[1 2]").failure()).contains("two columns are called 'id'");
  }

  @Test
  void idsKeepTheirSpelling() throws IOException {
    String rows =
        """
        {"_id": "007", "vector": [1]}
        {"_id": 18446744073709551615, "vector": [1]}
        {"_id": 7.0, "vector": [1]}
        {"_id": {"$oid": "5f1"}, "vector": [1]}
        """;
    assertThat(read(rows).ids()).containsExactly("007", "18446744073709551615", "7", "5f1");
  }

  @Test
  void anUnquotedFileMayHoldQuotes() throws IOException {
    String tsv = "text\tvector\n\"Hi\" she said\t1 2\n";
    assertThat(read(tsv).failure()).contains("line 2", "--no-quotes");
    assertThat(rows(read(tsv, flags("--no-quotes"))).getFirst().text())
        .isEqualTo("\"Hi\" she said");
  }

  @Test
  void aValueIsNotTakenForTheHeaderOfARecordsFile() throws IOException {
    Path vectors = Files.writeString(folder.resolve("v.jsonl"), "[1, 2]\n[3, 4]\n");
    Path records = Files.writeString(folder.resolve("r.csv"), ",kind,size\n0,text,1\n1,image,2\n");
    Outcome outcome = SampleFiles.read(List.of(vectors), List.of(records), new ReadOptions());
    assertThat(outcome.column("kind")).containsExactly("text", "image");
  }

  @Test
  void rowsPastTheExaminedStartAreReadToo() throws IOException {
    String text = "é".repeat(1000);
    List<Seen> rows = rows(read("text,vector\n" + (text + ",[1 2]\n").repeat(2500)));
    assertThat(rows).hasSize(2500).allMatch(row -> row.text().equals(text));
  }
}
