package dev.winnow.cli.benchmark;

import dev.winnow.indexing.Catalog;
import dev.winnow.indexing.VectorCollection;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.loader.input.Role;
import dev.winnow.loader.rows.ReadOptions;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.RowReader;
import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Records and queries to measure on.
 *
 * @param work the directory for indexes of exactly these rows
 */
record Corpus(List<Row> rows, List<float[]> queries, Path work) {
  private static final String COLLECTION = "benchmark";

  static Corpus read(Arguments arguments) throws IOException {
    List<Row> rows = new ArrayList<>();
    try (RowReader reader =
        RowReader.open(
            List.of(arguments.data.resolve("base.npy")),
            List.of(arguments.data.resolve("records.jsonl.gz")),
            new ReadOptions())) {
      for (Row row = reader.next();
          row != null && rows.size() < arguments.rows;
          row = reader.next()) {
        rows.add(row);
      }
    }
    float[][] queries =
        VectorFiles.readVectors(arguments.data.resolve("queries.npy"), Role.QUERIES);
    return new Corpus(rows, List.of(queries), arguments.work.resolve(rows.size() + "-rows"));
  }

  Path catalogDirectory() {
    return work.resolve("winnow");
  }

  /** The rows as one segment, each with its row number as its id and under the key "row". */
  VectorCollection collection(Catalog catalog) throws IOException {
    Path built = work.resolve("winnow.built");
    if (Files.exists(built)) {
      return catalog.get(COLLECTION);
    }
    System.err.println("Building Winnow's index of " + rows.size() + " rows");
    int dimensions = rows.getFirst().vector().length;
    VectorCollection collection =
        catalog.getOrCreate(COLLECTION, new CollectionSpec(dimensions, Metric.COSINE, 1));
    List<Change> batch = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      Row row = rows.get(i);
      ObjectNode metadata = JsonMapper.shared().valueToTree(row.metadata());
      batch.add(
          new Change.Upsert(Integer.toString(i), row.vector(), row.text(), metadata.put("row", i)));
      if (batch.size() == 500 || i == rows.size() - 1) {
        WriteResult result = collection.write(batch);
        if (!result.failures().isEmpty()) {
          throw new IOException("a row was refused: " + result.failures().getFirst());
        }
        batch = new ArrayList<>();
      }
    }
    collection.compact();
    collection.refresh();
    Files.createFile(built);
    return collection;
  }
}
