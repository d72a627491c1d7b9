package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** {@code replace} and {@code update}, as a client sees them. */
class ChangeByFilterRoutesTest extends SharedServerTest {
  private static String chunk(String id, String doc) {
    return "{'id':'%s','vector':[1,2],'text':'t','metadata':{'doc':'%s','acl':{'ann':1,'bob':1}}}"
        .formatted(id, doc);
  }

  private static String replacement(String doc, String... records) {
    return "{'filter':{'doc':'%s'},'records':[%s]}".formatted(doc, String.join(",", records));
  }

  private String twoDocuments() {
    String c = api.fresh();
    api.bulk(c, chunk("a1", "a"), chunk("a2", "a"), chunk("a3", "a"), chunk("b1", "b")).ok();
    return c;
  }

  private List<String> exported(String collection) {
    return api.get(collection + "/export").expect(200).text().lines().sorted().toList();
  }

  @Test
  void aReplacementSwapsOneDocumentsChunks() {
    String c = twoDocuments();
    JsonNode reply =
        api.post(c + "/replace", replacement("a", chunk("a1", "a"), chunk("a9", "a"))).ok();
    assertThat(reply.toString()).isEqualTo("{\"deleted\":3,\"upserted\":2}");
    assertThat(api.post(c + "/search", "{'vector':[1,2]}").hitIds())
        .containsExactlyInAnyOrder("a1", "a9", "b1");

    assertThat(api.post(c + "/replace", replacement("a")).ok().get("deleted").intValue())
        .isEqualTo(2);
    assertThat(api.count(c)).isOne();
  }

  @Test
  void anUpdateIsAMergePatchOnEveryMatchAndOnNoOther() {
    String c = twoDocuments();
    String patch = "{'filter':{'doc':'a'},'metadata':{'acl':{'bob':null},'year':2026}}";
    assertThat(api.post(c + "/update", patch).ok().get("updated").intValue()).isEqualTo(3);

    JsonNode records = api.post(c + "/get", "{'ids':['a2','b1']}").ok().get("records");
    assertThat(records.get(0).toString().replace('"', '\''))
        .contains("'text':'t'", "[1.0,2.0]", "{'doc':'a','acl':{'ann':1},'year':2026}");
    assertThat(records.at("/1/metadata/acl/bob").intValue()).isOne();
  }

  @Test
  void aRefusedRequestNamesItsCauseAndChangesNothing() {
    String c = twoDocuments();
    List<String> before = exported(c);
    String good = chunk("a1", "a");
    api.post(c + "/replace", replacement("a", good, "{'id':'x','vector':[1,2,3]}"))
        .problem(400, "records[1]", "3 dimensions");
    api.post(c + "/replace", replacement("a", good, "{'id':'x'}"))
        .problem(400, "records[1]", "vector is missing");
    api.post(c + "/replace", replacement("a", "{'op':'delete','id':'b1'}"))
        .problem(400, "records[0]", "op must be upsert");
    api.post(c + "/replace", "{'filter':{'doc':'a'}}").problem(400, "records is required");
    api.post(c + "/replace", "{'filter':null,'records':[]}").problem(400, "filter is required");
    api.post(c + "/replace", "{'filter':{},'records':[]}").problem(400, "filter is empty");
    api.post(c + "/update", "{'filter':{},'metadata':{}}").problem(400, "filter is empty");
    api.post(c + "/update", "{'filter':{'doc':'a'}}").problem(400, "metadata is required");
    api.post(c + "/update", "{'filter':{'doc':'a'},'metadata':[]}").problem(400, "JSON object");

    String slip = "{'filter':{'id':{'$nin':['b1']}}";
    api.post(c + "/delete", slip + "}").problem(400, "$id");
    api.post(c + "/replace", slip + ",'records':[]}").problem(400, "$id");
    api.post(c + "/update", slip + ",'metadata':{'a':1}}").problem(400, "$id");
    assertThat(exported(c)).isEqualTo(before);
  }

  @Test
  void theFilterThatTheRefusalOfAnEmptyOneSuggestsMatchesEveryRecord() {
    String all = "{'filter':{'$id':{'$prefix':''}},'metadata':{'a':1}}";
    assertThat(api.post(twoDocuments() + "/update", all).ok().get("updated").intValue())
        .isEqualTo(4);
  }

  @Test
  void onlyAReplacementThatSucceedsCreatesItsCollection() {
    String c = api.fresh();
    String good = chunk("a1", "a");
    api.post(c + "/replace", replacement("a", good, "{'id':'x','vector':[0,0]}"))
        .problem(400, "records[1]");
    api.post(c + "/replace", "{'filter':{'id':{'$ne':1}},'records':[" + good + "]}")
        .problem(400, "$id");
    api.post(c + "/replace", replacement("a")).problem(404);
    api.post(c + "/update", "{'filter':{'doc':'a'},'metadata':{}}").problem(404);
    api.get(c).problem(404);

    api.post(c + "/replace", replacement("a", good)).ok();
    assertThat(api.count(c)).isOne();
  }
}
