package dev.winnow.loader.rows;

import static dev.winnow.loader.rows.SampleFiles.flags;
import static dev.winnow.loader.rows.SampleFiles.rows;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loader.rows.SampleFiles.Outcome;
import dev.winnow.loader.rows.SampleFiles.Seen;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows, and their id, vector and text, are found wherever a store or an API puts them. */
class NestedJsonTest {
  private static final List<Float> OAK = List.of(0.5f, 1f, -2f, 4f);
  private static final List<Float> ELM = List.of(1.5f, 0f, 3f, -1f);

  @TempDir Path folder;

  private Outcome read(String json) throws IOException {
    return read(json, new ReadOptions());
  }

  /** In the samples, ' stands for a quotation mark, and $oak and $elm for the two vectors. */
  private Outcome read(String json, ReadOptions options) throws IOException {
    String text =
        json.replace('\'', '"').replace("$oak", OAK.toString()).replace("$elm", ELM.toString());
    return SampleFiles.read(Files.writeString(folder.resolve("data"), text), options);
  }

  private static String oak(String row) {
    return fill(row, "oak", "An oak", 80);
  }

  private static String elm(String row) {
    return fill(row, "elm", "An elm", 40);
  }

  private static String fill(String row, String id, String text, int age) {
    return row.replace("ID", "'" + id + "'")
        .replace("VECTOR", "$" + id)
        .replace("TEXT", "'" + text + "'")
        .replace("AGE", "" + age);
  }

  private Outcome readTrees(String row, ReadOptions options) throws IOException {
    return read(oak(row) + "\n" + elm(row), options);
  }

  private static List<Seen> trees() {
    return List.of(
        new Seen("oak", OAK, "An oak", Map.of("age", 80L)),
        new Seen("elm", ELM, "An elm", Map.of("age", 40L)));
  }

  private static List<Seen> onlyVectors() {
    return List.of(new Seen("oak", OAK, null, Map.of()), new Seen("elm", ELM, null, Map.of()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'_index':'t','_id':ID,'_score':0.5,'sort':[0.5,7],'_source':{'body':TEXT,'age':AGE,'emb':VECTOR}}",
        "{'index':{'_index':'t','_id':ID}}\n{'age':AGE,'content':TEXT,'my_vector':VECTOR}",
        "{'create':{}}\n{'id':ID,'age':AGE,'content':TEXT,'vector':VECTOR}",
        "{'_additional':{'id':ID,'vector':VECTOR},'age':AGE,'text':TEXT}",
        "{'id':ID,'embedding':{'vector':VECTOR},'embedded':{'text':TEXT,'metadata':{'metadata':{'age':AGE}}}}",
        "{'id':ID,'vector':{'':VECTOR},'text':TEXT,'payload':{'age':AGE}}",
        "{'tree':{'id':ID,'leaf':{'features':VECTOR,'content':TEXT},'age':AGE}}",
        "{'id':ID,'text':TEXT,'age':AGE,'out':[{'embedding':VECTOR}]}",
      })
  void thePartsOfARecordAreFoundAtAnyDepth(String row) throws IOException {
    assertThat(rows(readTrees(row, new ReadOptions()))).isEqualTo(trees());
    assertThat(rows(read(oak(row)))).isEqualTo(trees().subList(0, 1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id':ID,'values':VECTOR,'metadata':{'content':TEXT,'age':AGE}}",
        "{'id':ID,'vector':VECTOR,'payload':{'content':TEXT,'metadata':{'age':AGE}}}",
        "{'id':ID,'vector':{'dense':VECTOR},'payload':{'content':TEXT,'age':AGE}}",
      })
  void textInsideTheMetadataBecomesTheTextAndStays(String row) throws IOException {
    List<Seen> rows = rows(readTrees(row, new ReadOptions()));
    assertThat(rows.getLast())
        .isEqualTo(new Seen("elm", ELM, "An elm", Map.of("age", 40L, "content", "An elm")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'took':[1,2],'result':{'points':[%s,%s],'next':null},'status':'ok'}",
        "{\n 'hits': {\n  'total': {'value': 2},\n  'hits': [\n%s,\n%s]}}",
        "{'rows':[%s,%s]}\n{'rows':[]}",
        "[{'data':{'Get':{'Tree':[%s,%s]}}}]",
        "{'vectors':{'k1':%s,'k2':%s},'usage':{'units':1}}",
        "{'k1':%s,'k2':%s}",
      })
  void rowsAreFoundInsideADocument(String document) throws IOException {
    String row = "{'id':ID,'vector':VECTOR,'text':TEXT,'age':AGE}";
    assertThat(rows(read(document.formatted(oak(row), elm(row))))).isEqualTo(trees());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'ids':['oak','elm'],'embeddings':[$oak,$elm],'documents':['An oak','An elm'],"
            + "'included':['embeddings','documents'],'uris':null,'metadatas':[{'age':80},{'age':40}]}",
        "{'id':'reply','texts':['An oak','An elm'],'ids':['oak','elm'],'age':[80,40],'m':[$oak,$elm]}",
        "{'embedding_dict':{'oak':$oak,'elm':$elm},'text':{'elm':'An elm','oak':'An oak'},"
            + "'metadata_dict':{'elm':{'age':40},'oak':{'age':80}}}",
        "{'columns':['text','age','vector'],'index':['oak','elm'],"
            + "'data':[['An oak',80,$oak],['An elm',40,$elm]]}",
        "{'oak':{'vector':$oak,'text':'An oak','age':80},'elm':{'vector':$elm,'text':'An elm','age':40}}",
      })
  void rowsAreJoinedFromColumnsAndKeys(String document) throws IOException {
    assertThat(rows(read(document))).isEqualTo(trees());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'oak':$oak,'elm':$elm}",
        "{'oak':$oak}\n{'elm':$elm}",
        "{'model':'m','vectors':{'oak':$oak,'elm':$elm}}",
        "{'id':'r1','custom_id':'oak','response':{'code':200,'body':{'data':[{'index':0,'embedding':$oak}]}}}\n"
            + "{'id':'r2','custom_id':'elm','response':{'code':200,'body':{'data':[{'index':0,'embedding':$elm}]}}}"
      })
  void anIdAndAVectorAreAllThatIsStored(String document) throws IOException {
    assertThat(rows(read(document))).isEqualTo(onlyVectors());
  }

  @ParameterizedTest
  @ValueSource(strings = {"'vector':VECTOR", "'vector':null,'vectors':{'main':VECTOR}"})
  void propertiesAreLifted(String vector) throws IOException {
    String row = "{'id':ID," + vector + ",'properties':{'text':TEXT,'age':AGE}}";
    Map<String, Object> properties = Map.of("text", "An elm", "age", 40L);
    Seen elm = rows(readTrees(row, new ReadOptions())).getLast();
    assertThat(elm.text()).isEqualTo("An elm");
    assertThat(elm.metadata()).isEqualTo(properties);
  }

  @Test
  void wordsThatNameColumnsAreStillWords() throws IOException {
    assertThat(read("{'id':$oak,'vector':$elm,'text':$oak}").ids())
        .containsExactly("id", "vector", "text");
  }

  @Test
  void aRowIsNotTakenApart() throws IOException {
    String row =
        "{'openai':VECTOR,'outline':[[0.5,1],[2,3]],'notes':[{'text':'x'}],'by':{'id':AGE}}";
    Outcome outcome = readTrees(row, new ReadOptions());
    assertThat(outcome.ids()).containsExactly("0", "1");
    assertThat(outcome.rows().getFirst().text()).isNull();
    assertThat(outcome.rows().getFirst().metadata()).containsOnlyKeys("outline", "notes", "by");
    assertThat(outcome.notes()).anyMatch(note -> note.contains("--id-column names 'by.id'"));

    assertThat(read("{'id':'a','vector':[$oak,$elm]}").refusals())
        .singleElement()
        .asString()
        .contains("several vectors");
  }

  @Test
  void flagsTakeDottedPaths() throws IOException {
    String row = "{'a':{'key':ID,'v':[{'x':VECTOR,'y':$oak}],'title':TEXT},'age':AGE}";
    assertThat(readTrees(row, new ReadOptions()).failure())
        .contains("any of 'a.v.0.x', 'a.v.0.y'; choose with --vector-column");
    for (String vector : List.of("a.v.0.x", "a.v[0].x", "A.v.x", "x")) {
      ReadOptions options =
          flags(
              "--id-column",
              "a.key",
              "--vector-column",
              vector,
              "--text-column",
              "a.title",
              "--skip-columns",
              "a.v.0.y");
      assertThat(rows(readTrees(row, options))).isEqualTo(trees());
    }
    assertThat(readTrees(row, flags("--text-column", "a.name")).failure())
        .contains("no column is called 'a.name'", "'a.title'");
  }

  @Test
  void whatIsAmbiguousNamesItsFlag() throws IOException {
    String twoLists = "{'old':[{'vector':$oak}],'new':[{'vector':$elm}]}";
    assertThat(read(twoLists).failure()).contains("'old', 'new'; choose with --dataset");
    assertThat(rows(read(twoLists, flags("--dataset", "new"))))
        .containsExactly(new Seen("0", ELM, null, Map.of()));

    assertThat(read("{'id':'d','chunks':[{'vector':$oak},{'vector':$elm}]}").failure())
        .contains("--dataset chunks");
    assertThat(read("{'ids':['a','b','c'],'vectors':[$oak,$elm]}").failure())
        .contains("'ids' has 3 items and 'vectors' has 2");

    String tuples = "[['oak',$oak],['elm',$elm]]";
    assertThat(read(tuples).failure()).contains("--columns");
    assertThat(rows(read(tuples, flags("--columns", "id,vector")))).isEqualTo(onlyVectors());
  }

  @Test
  void aMissingActionOrDocumentDoesNotShiftTheIds() throws IOException {
    Outcome outcome =
        read(
            """
            {'index':{'_id':'lost'}}
            {'index':{'_id':'oak'}}
            {'vector':$oak}
            {'vector':$oak}
            {'index':{'_id':'broken'}}
            {'vector':[
            {'index':{'_id':'elm'}}
            {'vector':$elm}
            """);
    assertThat(outcome.rows()).isEqualTo(onlyVectors());
    assertThat(outcome.refusals()).hasSize(3);
  }

  @Test
  void documentsLongerThanTheExaminedStartAreReadToo() throws IOException {
    String id = "x".repeat(1000);
    String ids = joined("'" + id + "%d'");
    for (String document :
        List.of(
            "{'ids':[" + ids + "],'embeddings':[" + joined("[0.5,%d]") + "]}",
            "{'log':["
                + ids
                + "],'rows':["
                + joined("{'id':'" + id + "%1$d','vector':[0.5,%1$d]}")
                + "]}",
            "{'rows':[" + joined("{'id':'" + id + "%1$d','vector':[0.5,%1$d]}") + "]}",
            "{" + joined("'" + id + "%1$d':[0.5,%1$d]") + "}")) {
      assertThat(rows(read(document)))
          .hasSize(2200)
          .endsWith(new Seen(id + 2199, List.of(0.5f, 2199f), null, Map.of()));
    }
  }

  private static String joined(String item) {
    return IntStream.range(0, 2200).mapToObj(item::formatted).collect(Collectors.joining(","));
  }

  @Test
  void rowsBeforeTheCutOfADocumentAreRead() throws IOException {
    Outcome outcome = read("{'points':[{'id':'oak','vector':$oak},{'id':'elm','vector':$elm},{'i");
    assertThat(outcome.rows()).isEqualTo(onlyVectors());
    assertThat(outcome.failure()).contains("cut short");
  }

  @Test
  void winnowsOwnLinesAreNotInterpreted() throws IOException {
    Seen row =
        rows(read("{'id':'a','vector':$oak,'metadata':{'text':'t','a.b':1,'$c':{'d.e':null}}}"))
            .getFirst();
    assertThat(row.text()).isNull();
    assertThat(row.metadata()).hasToString("{text=t, a.b=1, $c={d.e=null}}");
  }

  @Test
  void datesAndPricesThatFiltersWouldMissAreNoted() throws IOException {
    String row =
        "{'vector':VECTOR,'sown':'04/17/1946','cost':{'net':'$AGE.50'},'cut':'2026-01-31'}";
    assertThat(readTrees(row, new ReadOptions()).notes())
        .filteredOn(note -> note.contains("is stored as a string"))
        .satisfiesExactly(
            note -> assertThat(note).contains("column 'sown': '04/17/1946'"),
            note -> assertThat(note).contains("column 'cost.net': '$80.50'"));
  }
}
