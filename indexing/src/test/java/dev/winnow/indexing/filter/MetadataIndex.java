package dev.winnow.indexing.filter;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.FixedBitSet;

/** One segment of documents that have only metadata, numbered in the order given. */
final class MetadataIndex implements AutoCloseable {
  private final DirectoryReader reader;

  MetadataIndex(String... documents) throws IOException {
    Directory directory = new ByteBuffersDirectory();
    try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig())) {
      for (String json : documents) {
        writer.addDocument(MetadataFields.of(JsonText.tree(json)));
      }
    }
    reader = DirectoryReader.open(directory);
  }

  LeafReaderContext leaf() {
    return reader.leaves().getFirst();
  }

  List<Integer> matching(String filter) throws IOException {
    return matching(JsonText.filter(filter));
  }

  List<Integer> matching(RecordFilter filter) throws IOException {
    FixedBitSet docs = new SegmentMatcher(leaf().reader(), () -> {}).matches(filter);
    return IntStream.range(0, docs.length()).filter(docs::get).boxed().toList();
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
