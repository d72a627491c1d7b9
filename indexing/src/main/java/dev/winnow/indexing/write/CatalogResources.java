package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.IngestThreads;
import dev.winnow.indexing.merge.MergeResources;
import dev.winnow.indexing.merge.SpareCores;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.store.DiskSpace;
import java.nio.file.Path;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOFunction;

/**
 * What a catalog lends to each of its collections.
 *
 * @param directories opens an index directory; tests wrap it to inject faults
 */
public record CatalogResources(
    CatalogOptions options,
    DiskSpace disk,
    IndexingMemory memory,
    IOFunction<Path, Directory> directories,
    SpareCores cores,
    IngestThreads ingest,
    MergeResources merges) {

  /** With threads for all of this machine's processors. */
  public CatalogResources(
      CatalogOptions options,
      DiskSpace disk,
      IndexingMemory memory,
      IOFunction<Path, Directory> directories) {
    this(
        options,
        disk,
        memory,
        directories,
        new SpareCores(Runtime.getRuntime().availableProcessors()));
  }

  private CatalogResources(
      CatalogOptions options,
      DiskSpace disk,
      IndexingMemory memory,
      IOFunction<Path, Directory> directories,
      SpareCores cores) {
    this(
        options,
        disk,
        memory,
        directories,
        cores,
        new IngestThreads(cores),
        new MergeResources(
            cores,
            disk::freeBytes,
            memory::idBytes,
            options.minFreeDiskBytes(),
            options.mergeThreads()));
  }
}
