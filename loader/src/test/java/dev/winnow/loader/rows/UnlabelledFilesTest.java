package dev.winnow.loader.rows;

import static dev.winnow.loader.rows.SampleFiles.flags;
import static dev.winnow.loader.rows.SampleFiles.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.winnow.loader.rows.SampleFiles.Outcome;
import dev.winnow.loader.rows.SampleFiles.Seen;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ObjDoubleConsumer;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Files that do not say what they hold: no header, no type for their bytes, no name for escapes.
 */
class UnlabelledFilesTest {
  private static final List<Float> FIRST = List.of(0.5f, -1.25f, 2f);
  private static final List<Float> SECOND = List.of(1.5f, 0.75f, -3.5f);
  private static final String COPY =
      "7\t\"Two\"\\nlines\\\\n\t\\N\t[0.5,-1.25,2]\n9\t\\N\t12\t[1.5,0.75,-3.5]\n";
  private static final List<Seen> COPIED =
      List.of(
          new Seen("7", FIRST, "\"Two\"\nlines\\n", Map.of()),
          new Seen("9", SECOND, null, Map.of("n", 12L)));

  @TempDir Path folder;

  private Outcome read(String content) throws IOException {
    return read(content, new ReadOptions());
  }

  private Outcome read(String content, ReadOptions options) throws IOException {
    return SampleFiles.read(Files.writeString(folder.resolve("data"), content), options);
  }

  private static ReadOptions columns(String names) {
    return flags("--columns", names);
  }

  private static List<Seen> pair(String first, String second) {
    return List.of(
        new Seen(first, FIRST, null, Map.of()), new Seen(second, SECOND, null, Map.of()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%s,\"[0.5,-1.25,2]\"\n%s,\"[1.5,0.75,-3.5]\"\n",
        "{0.5,-1.25,2}\t%s\n{1.5,0.75,-3.5}\t%s\n",
        "%s\t0.5,-1.25,2\n%s\t1.5,0.75,-3.5\n",
        "%s,0.5 -1.25 2\n%s,1.5 0.75 -3.5\n",
        "%s,AAAAPwAAoL8AAABA\n%s,AADAPwAAQD8AAGDA\n",
        "%s,0.5,-1.25,2\n%s,1.5,0.75,-3.5\n",
        "Trees\n\n%s;0,5;-1,25;2\n%s;1,5;0,75;-3,5\n",
        "%s 0.5 -1.25 2\n%s 1.5 0.75 -3.5\n",
        "2 3\r\n%s 0.5 -1.25 2 \r\n%s 1.5 0.75 -3.5 \r\n",
        ",0,1,2\n%s,0.5,-1.25,2\n%s,1.5,0.75,-3.5\n",
      })
  void anIdBesideAVectorNeedsNoName(String file) throws IOException {
    assertThat(rows(read(file.formatted("oak", "vector")))).isEqualTo(pair("oak", "vector"));
    assertThat(rows(read(file.formatted(410, 977)))).isEqualTo(pair("410", "977"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"[0.5, -1.25, 2]\"\n\"[1.5, 0.75, -3.5]\"\n",
        "2 3\n0.5 -1.25 2\n1.5 0.75 -3.5\n",
        ",V1,V2,V3\n1,0.5,-1.25,2\n2,1.5,0.75,-3.5\n",
        "0,\"[0.5, -1.25, 2]\"\n1,\"[1.5, 0.75, -3.5]\"\n",
        ",0,1,2\n0,0.5,-1.25,2\n1,1.5,0.75,-3.5\n"
      })
  void rowsWithoutKeysAreNumberedAcrossFiles(String content) throws IOException {
    Path file = Files.writeString(folder.resolve("data.csv"), content);
    assertThat(rows(SampleFiles.read(List.of(file, file), List.of(), new ReadOptions())))
        .hasSize(4)
        .endsWith(pair("2", "3").toArray(Seen[]::new));
  }

  @Test
  void otherColumnsNeedNames() throws IOException {
    for (String file :
        List.of(
            "a,An oak,80,0.5,-1.25,2,x\nb,An elm,40,1.5,0.75,-3.5,y\n",
            "a|An oak|80|[0.5,-1.25,2]|x\nb|An elm|40|[1.5,0.75,-3.5]|y\n")) {
      assertThat(read(file).failure()).contains("no header", "--columns");
      assertThat(rows(read(file, columns("id,text,age,vector,tag"))))
          .hasSize(2)
          .startsWith(new Seen("a", FIRST, "An oak", Map.of("age", 80L, "tag", "x")));
      assertThat(read(file, columns("id,vector")).failure()).contains("--columns names 2");
    }
    assertThat(read("An oak,[0.5 1]\nAn elm,[1 2]\n").failure()).contains("--columns a,vector");
    assertThat(read("cat,0.5,1.5\ncat,1.5,2.5\n").failure()).contains("--columns a,vector");
  }

  @Test
  void aHeaderMayHaveNumbersAndFlattenedNames() throws IOException {
    Seen row = rows(read("meta.text,0.5,0.9,model\nAn oak,1,2,[0.5 1]\n")).getFirst();
    assertThat(row.text()).isEqualTo("An oak");
    assertThat(row.metadata()).containsEntry("meta", Map.of("text", "An oak"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"3,1,2,4", "1,2,-3,-4", "0,0,0,0", "17,-90,4,55"})
  void integersInNoOrderAreARecord(String first) throws IOException {
    List<Seen> rows = rows(read("oak," + first + "\nelm,5,6,7,8\n"));
    assertThat(rows).extracting(Seen::id).containsExactly("oak", "elm");
    assertThat(rows.getLast().vector()).containsExactly(5f, 6f, 7f, 8f);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1,2,3,4", "0,1,2,3"})
  void aShortCountAboveIntegersIsNotGuessed(String count) throws IOException {
    String file = "oak," + count + "\nelm,5,6,7,8\n";
    assertThat(read(file).failure()).contains("first row", "--columns id,vector", "--id-column");
    assertThat(read(file, columns("id,vector")).ids()).containsExactly("oak", "elm");
    assertThat(read(file, flags("--id-column", "oak")).ids()).containsExactly("elm");
  }

  @Test
  void aShortCountAboveBareIntegersIsNotGuessedEither() throws IOException {
    String file = "0,1,2\n7,5,6\n";
    assertThat(read(file).failure()).contains("first row");
    assertThat(rows(read(file, columns("vector")))).hasSize(2);
    assertThat(rows(read(file, flags("--id-column", "")))).hasSize(1);
  }

  @Test
  void theCountsShowThatAListOfLabelsHasNoHeader() throws IOException {
    assertThat(rows(readWithRecords("oak\nelm\n"))).isEqualTo(pair("oak", "elm"));
    assertThat(rows(readWithRecords("a tree\na tree\n")))
        .extracting(Seen::id, Seen::text)
        .containsExactly(tuple("0", "a tree"), tuple("1", "a tree"));
    for (String cutShort : List.of("id\noak\n", "label\noak\n", "kind,age\noak,80\n")) {
      assertThat(readWithRecords(cutShort).failure()).contains("1 records for 2 vectors");
    }
  }

  private Outcome readWithRecords(String records) throws IOException {
    return SampleFiles.read(
        List.of(Files.writeString(folder.resolve("v.jsonl"), FIRST + "\n" + SECOND)),
        List.of(Files.writeString(folder.resolve("r.tsv"), records)),
        new ReadOptions());
  }

  @Test
  void aSecondTableFarIntoADumpIsNoticedBeforeAnyRowIsRead() throws IOException {
    String table = "COPY %s (text, v) FROM stdin;\n%s\\.\n";
    String row = "x".repeat(1000) + "\t[0.5,1]\n";
    Outcome outcome = read(table.formatted("a", row.repeat(2500)) + table.formatted("b", row));
    assertThat(outcome.failure()).contains("'a', 'b'", "--dataset");
    assertThat(outcome.rows().size()).isZero();
  }

  @Test
  void otherCountsAreHeaders() throws IOException {
    Outcome aboveFractions = read("word,1,2,3\noak,0.5,-1.25,2\n");
    assertThat(rows(aboveFractions)).extracting(Seen::vector).containsExactly(FIRST);
    assertThat(aboveFractions.notes()).anyMatch(note -> note.contains("read as a header"));
    for (String file :
        List.of(
            "id,0,1,2\noak,5,6,7\n",
            ",1,2,3\noak,5,6,7\n",
            "word,1,2,3,4,5,6,7,8,9\noak,5,6,7,5,6,7,5,6,7\n")) {
      assertThat(rows(read(file))).singleElement().matches(row -> row.vector().getFirst() == 5f);
    }
  }

  @Test
  void namesAreForTheRecordsIfThereAreAny() throws IOException {
    Path vectors = Files.writeString(folder.resolve("v.jsonl"), FIRST + "\n" + SECOND);
    Path records = Files.writeString(folder.resolve("r.csv"), "oak\nelm\n");
    assertThat(rows(SampleFiles.read(List.of(vectors), List.of(records), columns("id"))))
        .isEqualTo(pair("oak", "elm"));
  }

  @Test
  void leadingIntegersThatCouldBeEitherAreNotGuessed() throws IOException {
    String file = "340,0.5,1.5\n12,1.5,2.5\n170,2.5,0.5\n";
    assertThat(read(file).failure()).contains("first column", "--columns id,vector");
    assertThat(read(file, columns("id,vector")).ids()).containsExactly("340", "12", "170");
    assertThat(rows(read(file, columns("vector"))).getFirst().vector()).startsWith(340f);
    assertThat(read("0.5,1.5,2024\n1.5,2.5,1999\n").failure()).contains("--columns vector,c");
    assertThat(rows(read("1,0.5,1.5\n0,1.5,2.5\n")).getFirst().vector()).hasSize(3);
    assertThat(rows(read("9,200,14\n30,0,7\n4,4,90\n")).getFirst().vector()).hasSize(3);
  }

  @Test
  void idsInAMatrixOfFloatsAreIntegers() throws IOException {
    assertThat(rows(read("4.10e+02 5.0e-01 -1.25 2.0\n9.77e+02 1.5 0.75 -3.5\n")))
        .isEqualTo(pair("410", "977"));
    assertThat(rows(read("id,0E+00,1,2\na,0.5,-1.25,2\nb,1.5,0.75,-3.5\n")))
        .isEqualTo(pair("a", "b"));
  }

  @Test
  void aWordMayBeAnything() throws IOException {
    List<String> words = List.of("[PAD]", "\"", ",", "1999", "at a b", "#", "\u00a0", "id");
    String file =
        String.join(" 0.5 -1.25 2\n", words) + " 0.5 -1.25 2\nshort 0.5\nlong 0.5 1 2 3\n";
    Outcome outcome = read(file);
    assertThat(outcome.ids()).isEqualTo(words);
    assertThat(outcome.rows()).allMatch(row -> row.vector().equals(FIRST));
    assertThat(outcome.refusals()).hasSize(2);
    assertThat(read("5 2\n7 1 2\n3 4 5\n").failure()).contains("2 of the 5 rows");
    assertThat(read("1 2\nword \0\0\0?\0\0\0@\n").failure()).contains("binary=False");
  }

  @Test
  void postgresEscapesAreUndone() throws IOException {
    assertThat(rows(read("id\ttext\tn\tv\n" + COPY))).isEqualTo(COPIED);
    assertThat(read(COPY).failure()).contains("no header", "--columns a,b,c,vector");
    assertThat(rows(read(COPY, columns("id,text,n,v")))).isEqualTo(COPIED);
    assertThat(rows(read("text\tv\na\\tb\t[0.5,1]\n")).getFirst().text()).isEqualTo("a\tb");
  }

  @Test
  void otherBackslashesAreKept() throws IOException {
    assertThat(rows(read("text\tv\nC:\\new\t[0.5,1]\n")).getFirst().text()).isEqualTo("C:\\new");
    String unclear = "text\tv\na\\nb\t[0.5, 1]\n";
    assertThat(rows(read(unclear)).getFirst().text()).isEqualTo("a\\nb");
    assertThat(read(unclear).notes()).anyMatch(note -> note.contains("pass --escapes"));
    assertThat(rows(read(unclear, flags("--escapes"))).getFirst().text()).isEqualTo("a\nb");
    assertThat(rows(read("text\tv\n\\N\t[0.5,1]\n", flags("--no-escapes"))))
        .extracting(Seen::text)
        .containsExactly("\\N");
  }

  @Test
  void aDumpGivesTheTableThatHasVectors() throws IOException {
    String users = "-- Data\nSET x = 0;\nCOPY s.users (id, tags) FROM stdin;\n1\t{1,2}\n\\.\n\n";
    String trees = "COPY s.trees (id, \"text\", n, v) FROM stdin;\n" + COPY + "\\.\n";
    String others = trees.replace("trees", "others").replace("7\t", "8\t");
    assertThat(rows(read(users + trees + users))).isEqualTo(COPIED);
    assertThat(read(users + trees.replace("1.5,", "x,")).refusals().getFirst()).contains("line 9");

    Outcome both = read(others + trees);
    assertThat(both.rows()).isEmpty();
    assertThat(both.failure()).contains("'s.others', 's.trees'", "--dataset");
    assertThat(rows(read(others + trees, flags("--dataset", "trees")))).isEqualTo(COPIED);
    assertThat(read(trees.replace("\\.\n", "")).failure()).contains("cut short");
    assertThat(read("INSERT INTO t VALUES (1, '[0.5,1]');\n").failure()).contains("--inserts");
  }

  @Test
  void amountsInOneCurrencyAreNumbers() throws IOException {
    String dollars = "p,vector\n$7.25,[1 2]\n\"-$1,300.50\",[1 2]\n";
    assertThat(read(dollars).column("p")).containsExactly(7.25, -1300.5);
    assertThat(read("p;vector\n7,25 €;[1 2]\n3 €;[1 2]\n").column("p")).containsExactly(7.25, 3L);
    Outcome mixed = read(dollars + "£3.10,[1 2]\n");
    assertThat(mixed.column("p")).startsWith("$7.25");
    assertThat(mixed.notes()).anyMatch(note -> note.contains("'p': '$7.25' is stored as a string"));
  }

  private static String packed(int dimensions, ObjDoubleConsumer<ByteBuffer> put) {
    Random random = new Random(dimensions);
    StringBuilder lines = new StringBuilder();
    for (int row = 0; row < 4; row++) {
      ByteBuffer bytes = ByteBuffer.allocate(8 * dimensions).order(ByteOrder.LITTLE_ENDIAN);
      random.doubles(dimensions, -1, 1).forEach(value -> put.accept(bytes, value));
      ByteBuffer base64 = Base64.getEncoder().encode(bytes.flip());
      lines.append("{\"embedding\": \"").append(UTF_8.decode(base64)).append("\"}\n");
    }
    return lines.toString();
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 6, 384})
  void bytesAreReadAsTheKindOfNumberThatTheyHold(int dimensions) throws IOException {
    List<Seen> expected = rows(read(packed(dimensions, (to, x) -> to.putFloat((float) x))));
    assertThat(expected.getFirst().vector()).hasSize(dimensions);
    assertThat(rows(read(packed(dimensions, ByteBuffer::putDouble)))).isEqualTo(expected);
    assertThat(rows(read(packed(dimensions, (to, x) -> to.putDouble((float) x)))))
        .isEqualTo(expected);

    String round = packed(dimensions, (to, x) -> to.putDouble(x < 0 ? -0.5 : 0.25));
    assertThat(read(round).failure()).contains("--vector-dtype float64");
    String halves = packed(dimensions, (to, x) -> to.putShort(Float.floatToFloat16((float) x)));
    assertThat(read(halves).failure()).contains("--vector-dtype float16");
    assertThat(rows(read(halves, flags("--vector-dtype", "float16"))).getFirst().vector())
        .startsWith(
            Float.float16ToFloat(Float.floatToFloat16(expected.getFirst().vector().getFirst())));
  }

  @Test
  void gzipMayHaveSeveralMembersButNoOtherBytes() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int lastStart = 0;
    for (List<Float> vector : List.of(FIRST, SECOND, FIRST)) {
      lastStart = bytes.size();
      try (OutputStream member = new GZIPOutputStream(bytes)) {
        member.write((vector + "\n").repeat(2).getBytes(UTF_8));
      }
    }
    byte[] file = bytes.toByteArray();
    assertThat(rows(SampleFiles.read(Files.write(folder.resolve("a.gz"), file)))).hasSize(6);

    byte[] padded = Arrays.copyOf(file, file.length + 512);
    file[lastStart + 1] = 0;
    for (byte[] bad : List.of(padded, file)) {
      assertThat(SampleFiles.read(Files.write(folder.resolve("a.gz"), bad)).failure())
          .contains("a.gz", "not gzip", "gzip -dc");
    }
  }
}
