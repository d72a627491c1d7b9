package dev.winnow.rerank.internal.graph;

import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.simd.Simd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.apache.lucene.util.VectorUtil;

/** Sketches of very short vectors, which are the vectors themselves. */
record FloatSketches(MemorySegment points, int size, int dimensions) implements Sketches {
  private float[] point(int id, float[] target) {
    MemorySegment.copy(points, Simd.FLOAT, start(id), target, 0, dimensions);
    return target;
  }

  private long start(int id) {
    return (long) id * dimensions * Float.BYTES;
  }

  @Override
  public Ruler newRuler() {
    float[] origin = new float[dimensions];
    float[] other = new float[dimensions];
    return new Ruler() {
      @Override
      public Ruler from(int id) {
        point(id, origin);
        return this;
      }

      @Override
      public IntConsumer among(float[][] others) {
        return index -> System.arraycopy(others[index], 0, origin, 0, dimensions);
      }

      @Override
      public void score(int[] ids, int count, float[] scores) {
        for (int i = 0; i < count; i++) {
          scores[i] = -VectorUtil.squareDistance(origin, point(ids[i], other)) / 2;
        }
      }
    };
  }

  @Override
  public Ruler newFineRuler() {
    return newRuler();
  }

  @Override
  public Block newBlock() {
    float[] point = new float[dimensions];
    return new Block() {
      private float[][] columns = new float[dimensions][0];

      @Override
      public void fill(int[] ids) {
        if (columns[0].length < ids.length) {
          columns = new float[dimensions][ids.length];
        }
        for (int i = 0; i < ids.length; i++) {
          point(ids[i], point);
          for (int d = 0; d < dimensions; d++) {
            columns[d][i] = point[d];
          }
        }
      }

      @Override
      public void distances(int id, int count, float[] distances) {
        point(id, point);
        Arrays.fill(distances, 0, count, 0);
        for (int d = 0; d < dimensions; d++) {
          float[] column = columns[d];
          float value = point[d];
          for (int i = 0; i < count; i++) {
            distances[i] += (column[i] - value) * (column[i] - value);
          }
        }
      }
    };
  }

  @Override
  public float[] mean(int[] ids) {
    float[] mean = new float[dimensions];
    float[] point = new float[dimensions];
    for (int id : ids) {
      Floats.add(mean, 1f / ids.length, point(id, point));
    }
    return mean;
  }

  @Override
  public boolean blurs(int id, float score) {
    return false;
  }

  @Override
  public long fingerprint(int id) {
    long hash = 0;
    for (int d = 0; d < dimensions; d++) {
      hash = Duplicates.mix(hash, points.get(Simd.INT, start(id) + (long) d * Float.BYTES));
    }
    return hash;
  }

  @Override
  public Sketches subset(int[] ids, Arena arena) {
    return new FloatSketches(
        Sketcher.copyRows(points, dimensions * Float.BYTES, ids, arena), ids.length, dimensions);
  }
}
