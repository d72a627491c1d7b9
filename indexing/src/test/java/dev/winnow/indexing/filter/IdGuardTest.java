package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.InvalidInputException;
import java.io.IOException;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.Term;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IdGuardTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id': {'$nin': ['keep']}}",
        "{'_id': {'$ne': 'keep'}}",
        "{'id': {'$not': {'$prefix': 'keep'}}}",
        "{'id': null}",
        "{'$not': {'$or': [{'_id': 'keep'}, {'a': 2}]}}",
        "{'a': 1, 'id': {'$ne': 'keep'}}"
      })
  void aNegationPassesOnlyIfSomeRecordHasTheKey(String filter) throws IOException {
    try (var without = new MetadataIndex("{'a': 1, 'b': {'id': 1}, 'id': null}");
        var with = new MetadataIndex("{}", "{'id': 1, '_id': 1}")) {
      assertRefused(filter, without.leaf().reader());
      assertPasses(filter, with.leaf().reader());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id': 'x'}",
        "{'$id': {'$nin': ['keep']}}",
        "{'$not': {'id': {'$ne': 'x'}}}",
        "{'user.id': {'$ne': 'x'}}",
        "{'acl': {'$elemMatch': {'id': {'$ne': 'x'}}}}"
      })
  void otherFiltersPass(String filter) throws IOException {
    try (var index = new MetadataIndex("{'a': 1}")) {
      assertPasses(filter, index.leaf().reader());
    }
  }

  @Test
  void aDeletedRecordsKeyDoesNotCount() throws IOException {
    IndexWriterConfig config = new IndexWriterConfig().setMergePolicy(NoMergePolicy.INSTANCE);
    try (IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), config)) {
      writer.addDocument(MetadataFields.of(JsonText.tree("{'id': 1}")));
      writer.addDocument(MetadataFields.of(JsonText.tree("{'a': 1}")));
      writer.deleteDocuments(new Term(MetadataFields.TERMS, new Key("id").term(Key.Mark.EXISTS)));
      try (DirectoryReader reader = DirectoryReader.open(writer)) {
        assertThat(reader.numDeletedDocs()).isOne();
        assertRefused("{'id': {'$ne': 1}}", reader);
      }
    }
  }

  private static void assertRefused(String filter, IndexReader reader) {
    assertThatThrownBy(() -> IdGuard.check(JsonText.filter(filter), reader))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("write \"$id\"");
  }

  private static void assertPasses(String filter, IndexReader reader) {
    assertThatNoException().isThrownBy(() -> IdGuard.check(JsonText.filter(filter), reader));
  }
}
