package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.graph.Arrangement;
import dev.winnow.rerank.internal.graph.FixedRows;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.apache.lucene.store.IndexOutput;

/**
 * Writes the links and doc maps that {@link FieldLayout} lists, turning vectors' numbers into
 * slots.
 */
final class IndexSections {
  private final IndexOutput out;
  private final Arrangement arrangement;
  private final int[] ids;

  IndexSections(IndexOutput out, Arrangement arrangement) {
    this.out = out;
    this.arrangement = arrangement;
    this.ids = arrangement.ids();
  }

  PackedRows.Size writeLinks() throws IOException {
    FixedRows links = arrangement.links();
    if (links == null) {
      return PackedRows.Size.NONE;
    }
    int[] slots = arrangement.slots();
    PackedRows.Rows rows =
        (slot, row) -> {
          int count = links.append(ids[slot], row, 0);
          for (int i = 0; i < count; i++) {
            row[i] = slots[row[i]];
          }
          return count;
        };
    PackedRows.Size size = PackedRows.write(rows, ids.length, links.maxLinks(), out);
    endSection();
    return size;
  }

  void writeDocMaps(IntUnaryOperator docOfId, int maxDoc) throws IOException {
    int[] docToSlot = new int[maxDoc];
    Arrays.fill(docToSlot, -1);
    for (int slot = 0; slot < ids.length; slot++) {
      int doc = docOfId.applyAsInt(ids[slot]);
      docToSlot[doc] = slot;
      out.writeInt(doc);
    }
    endSection();
    for (int slot : docToSlot) {
      if (slot >= 0 || FieldLayout.hasSlotForEveryDoc(ids.length, maxDoc)) {
        out.writeInt(slot);
      }
    }
    endSection();
    if (ids.length < maxDoc) {
      for (int doc = 0; doc < maxDoc; doc++) {
        if (docToSlot[doc] >= 0) {
          out.writeInt(doc);
        }
      }
      endSection();
    }
  }

  private void endSection() throws IOException {
    out.alignFilePointer(FieldLayout.SECTION_ALIGNMENT);
  }
}
