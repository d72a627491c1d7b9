package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestrictingFilterTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{}",
        "{'$and': [{}]}",
        "{'$or': [{'a': 1}, {}]}",
        "{'$not': {'$or': [{'$not': {}}, {'$not': {}}]}}",
        "{'a': {'$nin': []}}",
        "{'$not': {'a': {'$all': []}}}",
        "{'$or': [{'$text': {'$any': 'a'}}, {'$not': {'$text': {'$phrase': 'A b'}}}]}",
        "{'$or': [{'$text': {'$all': 'run'}}, {'$not': {'$text': {'$all': 'running'}}}]}",
        "{'$id': {'$nin': []}}",
        "{'$id': {'$ne': ''}}",
        "{'$or': [{'$id': {'$ne': 'a'}}, {'$id': {'$ne': 'b'}}]}",
        "{'$or': [{'a': 1}, {'a': {'$ne': 1.0}}]}",
        "{'$or': [{'a': 'LONG'}, {'a': {'$ne': 'LONG'}}]}",
        "{'$or': [{'a': {'$exists': true}}, {'a': {'$ne': 1}}]}",
        "{'$or': [{'a': {'$prefix': 'x'}}, {'a': {'$ne': 'xy'}}]}",
        "{'$or': [{'a': {'$gt': 0}}, {'a': {'$not': {'$gt': 1}}}]}",
        "{'$not': {'$and': [{'a': {'$size': 1}}, {'a': {'$size': 2}}]}}",
        "{'$not': {'a': {'$elemMatch': {'$gt': 5, '$lt': 2}}}}"
      })
  void aFilterThatIsAlwaysTrueIsRefused(String json) {
    String filter = json.replace("LONG", "x".repeat(200));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RecordFilter.parseScope(JsonText.tree(filter)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RecordFilter.checkChange(JsonText.filter(filter)))
        .withMessageContaining("every record");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "{'tenant': null}",
        "{'tenant': {'$ne': null}}",
        "{'tenant': {'$in': ['a', null]}}",
        "{'tenant': {'$prefix': ''}}",
        "{'$id': {'$prefix': ''}}",
        "{'$and': [{}, {'lang': 'en'}]}",
        "{'acl': {'$elemMatch': {'user': null}}}"
      })
  void aScopeWithAnUnsetValueIsRefused(String json) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RecordFilter.parseScope(JsonText.tree(json)))
        .withMessageStartingWith("filter");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'tenant': 'acme'}",
        "{'tenant': {'$in': []}}",
        "{'$id': {'$prefix': 'acme/'}}",
        "{'$id': {'$nin': ['', 'a']}}",
        "{'$id': {'$not': {'$prefix': 'a'}}}",
        "{'$text': {'$any': 'public'}}",
        "{'$not': {'$text': {'$phrase': 'top secret', '$all': 'draft'}}}",
        "{'secret': {'$ne': true}}",
        "{'a.b': {'$ne': 'LONG'}}",
        "{'a': {'$exists': false}}",
        "{'$or': [{'owner': 'ann'}, {'owner': {'$exists': false}}]}",
        "{'$not': {'a': {'$all': [1, 2], '$size': 3}, 'b': {'$prefix': 'x'}}}",
        "{'$not': {'t': {'$gt': '2025-01-01', '$lt': '2025-02-01'}}}",
        "{'$not': {'a': {'$elemMatch': {'$gt': 2, '$lt': 5}}}}",
        "{'$not': {'a': {'$elemMatch': {'$ne': 2}}}}",
        "{'$not': {'acl': {'$elemMatch': {'user': 'ann', 'deny': true}}}}"
      })
  void aFilterThatExcludesSomeRecordPasses(String json) {
    String filter = json.replace("LONG", "x".repeat(200));
    assertThat(RecordFilter.parseScope(JsonText.tree(filter))).isEqualTo(JsonText.filter(filter));
    RecordFilter.checkChange(JsonText.filter(filter));
  }

  @Test
  void aChangeMayNameEveryRecordOnPurposeOrAMissingKey() {
    RecordFilter.checkChange(JsonText.filter("{'$id': {'$prefix': ''}}"));
    RecordFilter.checkChange(JsonText.filter("{'a': null}"));
  }
}
