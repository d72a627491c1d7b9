package dev.winnow.loader.rows;

import static dev.winnow.loader.rows.SampleFiles.ROOT;
import static dev.winnow.loader.rows.SampleFiles.flags;
import static dev.winnow.loader.rows.SampleFiles.read;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class TokenFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"padded.npy", "fortran.npy", "lists.parquet", "halves.parquet"})
  void eachFormatGivesTheSameRows(String name) throws IOException {
    List<String> expected =
        IntStream.range(0, 20)
            .mapToObj(
                i ->
                    "{'id':'%d','token_vectors':[%s]}"
                        .formatted(
                            i,
                            String.join(
                                ",",
                                IntStream.rangeClosed(0, i % 3)
                                    .mapToObj(t -> "[%d.5,%d.0]".formatted(i, t))
                                    .toList())))
            .toList();
    assertThat(lines(ROOT.resolve("tokens").resolve(name))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'token_vectors':[[1,2],[0,0]]}                          | | {'id':'0','token_vectors':[[1.0,2.0],[0.0,0.0]]}
          {'ids':['a'],'token_vectors':[[[1,2],[3,4]]]}            | | {'id':'a','token_vectors':[[1.0,2.0],[3.0,4.0]]}
          {'id':'a','emb':[5,6,7],'token_vectors':[[1,2]],'n':1}   | | {'id':'a','vector':[5.0,6.0,7.0],'token_vectors':[[1.0,2.0]],'metadata':{'n':1}}
          {'id':'a','vector':[5,6],'token_vectors':[]}             | | {'id':'a','vector':[5.0,6.0]}
          {'id':'a','token_vectors':'AACAPwAAAEA='}                | | {'id':'a','token_vectors':'AACAPwAAAEA='}
          {'id':'a','token_vectors':[[1,2]],'metadata':{'x':null}} | | {'id':'a','token_vectors':[[1.0,2.0]],'metadata':{'x':null}}
          {'op':'update','id':'a','token_vectors':null}            | | {'id':'a','op':'update','token_vectors':null}
          {'embedding':[[1,2],[3,4]]} | --token-column=embedding     | {'id':'0','token_vectors':[[1.0,2.0],[3.0,4.0]]}
          """)
  void jsonRows(String line, String flag, String expected) throws IOException {
    String[] given = flag == null ? new String[0] : new String[] {flag};
    assertThat(lines(file(line), given)).containsExactly(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'id':'a','embedding':[[1.5,2],[3,4]]}               | --token-column
          {'id':'a','colbert':[[1.5,2],[3,4]]}                 | --token-column colbert
          {'id':'a','token_vectors':[[1,2]],'dense':[0.5,0.2]} | 'dense' could be the vector
          {'id':'a','token_vectors':[1,2]}                     | not a list of vectors
          {'id':'a','token_vectors':[[1,2],[3]]}               | token vector 1 has 1 dimensions
          {'id':'a','token_vectors':[[1,2],[3,NaN]]}           | token vector 1:
          """)
  void whatIsUnclearOrWrongIsRefused(String line, String message) throws IOException {
    SampleFiles.Outcome outcome = read(file(line));
    assertThat(outcome.failure() + outcome.refusals()).contains(message);
    assertThat(outcome.rows()).isEmpty();
  }

  @Test
  void linesLongerThanWhatIsSniffedAreStillOneRecordEach() throws IOException {
    String row = "[" + String.join(",", Collections.nCopies(128, "-0.12345678901234567")) + "]";
    String page =
        "{'token_vectors':[" + String.join(",", Collections.nCopies(1_030, row)) + "],'id':'p'}\n";
    try (RowReader reader = RowReader.open(List.of(file(page + page)), List.of(), flags())) {
      assertThat(reader.next().tokens().values()).hasSize(1_030 * 128);
      assertThat(reader.next().id()).isEqualTo("p");
      assertThat(reader.next()).isNull();
    }
  }

  private Path file(String json) throws IOException {
    return Files.writeString(folder.resolve("rows.jsonl"), json.replace('\'', '"'));
  }

  private static List<String> lines(Path file, String... given) throws IOException {
    List<String> lines = new ArrayList<>();
    try (RowReader reader = RowReader.open(List.of(file), List.of(), flags(given))) {
      for (Row row; (row = reader.next()) != null; ) {
        lines.add(
            JsonMapper.shared().writeValueAsString(row.toBulkLine(v -> v)).replace('"', '\''));
      }
    }
    return lines;
  }
}
