package dev.winnow.indexing.filter;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.SegmentRecords;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.Terms;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.FixedBitSet;

/** One segment of records without vectors, numbered in the order given. Record 7 has the id r7. */
final class MetadataIndex implements StoredRecords, AutoCloseable {
  private final StoredRecords records =
      new SegmentRecords(new RecordFetcher(new Prefetcher()), new CollectionSpec(1, Metric.DOT, 1));
  private final DirectoryReader reader;
  private int recordsRead;

  MetadataIndex(String... documents) throws IOException {
    this(_ -> {}, documents);
  }

  MetadataIndex(Consumer<Document> change, String... documents) throws IOException {
    Directory directory = new ByteBuffersDirectory();
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setCodec(DocumentLayout.codec(new Winnow1VectorsFormat(1)))
            .setRAMBufferSizeMB(256);
    try (IndexWriter writer = new IndexWriter(directory, config)) {
      for (int i = 0; i < documents.length; i++) {
        Document document =
            DocumentLayout.document(
                "r" + i, new float[] {1}, Metric.DOT, null, JsonText.object(documents[i]));
        document.removeField(DocumentLayout.VECTOR);
        change.accept(document);
        writer.addDocument(document);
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
    recordsRead = 0;
    FixedBitSet docs = new SegmentMatcher(leaf().reader(), this, () -> {}).matches(filter);
    return IntStream.range(0, docs.length()).filter(docs::get).boxed().toList();
  }

  /** How many stored records the last filter had to read. */
  int recordsRead() {
    return recordsRead;
  }

  @Override
  public Terms ids(LeafReader segment) throws IOException {
    return records.ids(segment);
  }

  @Override
  public Terms words(LeafReader segment) throws IOException {
    return records.words(segment);
  }

  @Override
  public CollectionSpec settings() {
    return records.settings();
  }

  @Override
  public void read(LeafReader segment, FixedBitSet docs, Visitor visitor) throws IOException {
    recordsRead += docs.cardinality();
    records.read(segment, docs, visitor);
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
