package dev.winnow.indexing.write;

import dev.winnow.indexing.disk.DiskSpace;
import dev.winnow.indexing.model.CatalogOptions;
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
    IOFunction<Path, Directory> directories) {}
