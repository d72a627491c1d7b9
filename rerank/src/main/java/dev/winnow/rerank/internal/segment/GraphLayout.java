package dev.winnow.rerank.internal.segment;

import dev.winnow.rerank.internal.graph.Hierarchy;
import dev.winnow.rerank.internal.graph.Links;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.graph.SortedInts;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;
import org.jspecify.annotations.Nullable;

/** What the metadata says of a field's graph, and of where a walk of it starts. */
public sealed interface GraphLayout {
  /** How many cells have a sign; see {@link FieldLayout}. */
  int cells();

  /** The size of the links, which is zero if the segment has no graph. */
  long linkBytes();

  /** The links that a search follows. Call it only if there are some. */
  Links links(MemorySegment memory);

  /**
   * Format version 2: a walk starts in the cells nearest to the query.
   *
   * @param starts each cell's first slot, and then the number of slots
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Cells(int[] starts, PackedRows.Size size) implements GraphLayout {
    static Cells read(DataInput in) throws IOException {
      return new Cells(SortedInts.read(in), new PackedRows.Size(in.readVLong(), in.readVInt()));
    }

    void write(DataOutput out) throws IOException {
      SortedInts.write(starts, out);
      out.writeVLong(size.links());
      out.writeVInt(size.maxLinks());
    }

    @Override
    public int cells() {
      return starts.length - 1;
    }

    @Override
    public long linkBytes() {
      return size.bytes(starts[cells()]);
    }

    @Override
    public Links links(MemorySegment memory) {
      return new PackedRows(memory, starts[cells()], size);
    }
  }

  /** Format version 1: a walk starts where a descent through the upper levels ends. */
  record UpperLevels(@Nullable Hierarchy hierarchy) implements GraphLayout {
    static UpperLevels read(DataInput in, int size) throws IOException {
      return new UpperLevels(in.readByte() == 0 ? null : Hierarchy.read(in, size));
    }

    @Override
    public int cells() {
      return 0;
    }

    @Override
    public long linkBytes() {
      return hierarchy == null ? 0 : hierarchy.linkBytes();
    }

    @Override
    public Links links(MemorySegment memory) {
      return Objects.requireNonNull(hierarchy).bottom(memory);
    }
  }
}
