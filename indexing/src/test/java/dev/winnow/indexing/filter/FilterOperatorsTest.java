package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The operators on ids, prefixes and arrays, and keys that have dots or dollars. */
class FilterOperatorsTest {
  @Test
  void theIdIsNotTheKeyOfThatName() throws IOException {
    try (var index = new MetadataIndex("{'id': 'r1'}", "{'$id': 'r0'}", "{}")) {
      assertThat(index.matching("{'$id': 'r1'}")).containsExactly(1);
      assertThat(index.matching("{'id': 'r1'}")).containsExactly(0);
      assertThat(index.matching("{'$id': {'$nin': ['r0', 'r', 7]}}")).containsExactly(1, 2);
      assertThat(index.matching("{'$id': {'$prefix': 'r', '$ne': 'r2'}}")).containsExactly(0, 1);
      assertThat(index.matching("{'$id': {'$prefix': 'r10'}}")).isEmpty();
      assertThat(index.matching("{'$id': {'$in': []}}")).isEmpty();
    }
    assertThat(JsonText.filter("{'$id': 18446744073709551615}"))
        .isEqualTo(JsonText.filter("{'$id': '18446744073709551615'}"));
  }

  @Test
  void aPrefixIsFoundInStringsOfAnyLength() throws IOException {
    String deep = "docs/" + "é/".repeat(100);
    try (var index =
        new MetadataIndex(
            "{'p': 'docs/a'}",
            "{'p': ['x', '" + deep + "a']}",
            "{'p': 'Docs/a', 'pp': 'docs/'}",
            "{'p': 'src/" + deep + "'}",
            "{'p': 12}")) {
      assertThat(index.matching("{'p': {'$prefix': 'docs/'}}")).containsExactly(0, 1);
      assertThat(index.recordsRead()).as("only the long strings").isEqualTo(2);
      assertThat(index.matching("{'p': {'$prefix': '" + deep + "'}}")).containsExactly(1);
      assertThat(index.matching("{'p': {'$not': {'$prefix': 'docs/'}}}")).containsExactly(2, 3, 4);
      assertThat(index.matching("{'p': {'$prefix': ''}}")).containsExactly(0, 1, 2, 3);
      assertThat(index.matching("{'p': {'$prefix': '1'}}")).isEmpty();
      assertThat(index.matching("{'p': {'$prefix': 'd.*'}}")).isEmpty();
    }
  }

  @Test
  void allAndSizeNeedOnlyTheIndex() throws IOException {
    try (var index =
        new MetadataIndex(
            "{'t': ['a', 'b']}",
            "{'t': ['a', 'a', null]}",
            "{'t': 'a'}",
            "{'t': []}",
            "{'t': [['a', 'b']]}")) {
      assertThat(index.matching("{'t': {'$all': ['b', 'a']}}")).containsExactly(0, 4);
      assertThat(index.matching("{'t': {'$all': ['a']}}")).containsExactly(0, 1, 2, 4);
      assertThat(index.matching("{'t': {'$all': []}}")).isEmpty();
      assertThat(index.matching("{'t': {'$size': 0}}")).containsExactly(3);
      assertThat(index.matching("{'t': {'$size': 1}}")).containsExactly(4);
      assertThat(index.matching("{'t': {'$size': 3}}")).containsExactly(1);
      assertThat(index.matching("{'t': {'$size': 2.0}}")).containsExactly(0);
      assertThat(index.recordsRead()).isZero();
    }
  }

  @Test
  void oneObjectMustMeetEveryCondition() throws IOException {
    String editor = "{'acl': {'$elemMatch': {'user': 'ann', 'role': 'edit'}}}";
    try (var index =
        new MetadataIndex(
            "{'n': 0, 'acl': [{'user': 'bob', 'role': 'view'}, {'user': 'ann', 'role': 'edit'}]}",
            "{'n': 1, 'acl': [{'user': 'bob', 'role': 'edit'}, {'user': 'ann', 'role': 'view'}]}",
            "{'n': 2, 'acl': [{'user': 'bob', 'role': 'edit'}, 'ann']}",
            "{'n': 3, 'acl': {'user': 'ann', 'role': 'edit'}}")) {
      assertThat(index.matching(editor)).containsExactly(0);
      assertThat(index.recordsRead()).as("those with both values").isEqualTo(3);
      assertThat(index.matching("{'$and': [" + editor + ", {'n': 1}]}")).isEmpty();
      assertThat(index.recordsRead()).as("those that pass the rest").isOne();
      assertThat(index.matching("{'$not': " + editor + "}")).containsExactly(1, 2, 3);
      assertThat(index.matching("{'acl': {'$elemMatch': {'user': {'$ne': 'bob'}}}}"))
          .containsExactly(0, 1);
    }
  }

  @Test
  void oneValueMustMeetEveryOperator() throws IOException {
    try (var index = new MetadataIndex("{'a': [1, 10]}", "{'a': [1, 3]}", "{'a': 3}")) {
      assertThat(index.matching("{'a': {'$elemMatch': {'$gt': 2, '$lt': 5}}}")).containsExactly(1);
      assertThat(index.recordsRead()).isZero();
      assertThat(index.matching("{'a': {'$elemMatch': {'$gt': 2, '$ne': 3}}}")).containsExactly(0);
    }
    try (var index = new MetadataIndex("{'a': [[3, 9]]}", "{'a': [null]}")) {
      assertThat(index.matching("{'a': {'$elemMatch': {'$lt': 5}}}")).isEmpty();
      assertThat(index.matching("{'a': {'$elemMatch': {'$elemMatch': {'$lt': 5}}}}"))
          .containsExactly(0);
      assertThat(index.matching("{'a': {'$elemMatch': {'$size': 2}}}")).containsExactly(0);
      assertThat(index.matching("{'a': {'$elemMatch': {'$eq': null}}}")).containsExactly(1);
    }
  }

  @Test
  void aDotInANameIsLikeADotBetweenLevels() throws IOException {
    try (var index =
        new MetadataIndex(
            "{'a': {'b': 3}}",
            "{'a.b': 3, 'a': 0}",
            "{'a.b': 1, 'a': {'b': 10}}",
            "{'$schema': 's', 'a': {'$ref': 'r'}}")) {
      assertThat(index.matching("{'a.b': 3}")).containsExactly(0, 1);
      assertThat(index.matching("{'a.b': {'$gt': 2, '$lt': 5}}")).containsExactly(0, 1, 2);
      assertThat(index.matching(new RecordFilter.SingleValued("a.b"))).containsExactly(0, 1);
      assertThat(index.matching(new RecordFilter.SingleValued("a"))).containsExactly(1);
      assertThat(index.matching("{'a.$ref': 'r'}")).containsExactly(3);
    }
  }

  @Test
  void aLongKeyIsTheSameHoweverItIsNested() throws IOException {
    String above = "é".repeat(20);
    String path = above + "." + above + ".n";
    try (var index =
        new MetadataIndex(
            "{'%s': {'%s': {'n': 1, 'm': 2}}}".formatted(above, above), "{'" + path + "': 1}")) {
      assertThat(index.matching("{'" + path + "': 1}")).containsExactly(0, 1);
      assertThat(index.matching("{'" + path + "': {'$lt': 2}}")).containsExactly(0, 1);
    }
  }
}
