package dev.winnow.indexing;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Random;

/** Seeded damage of the kinds that disks, networks and careless copies do. */
public final class Mutations {
  private Mutations() {}

  public static byte[] of(byte[] original, Random random) {
    byte[] bytes = original.clone();
    int at = random.nextInt(bytes.length);
    int end = Math.min(bytes.length, at + 1 + random.nextInt(random.nextBoolean() ? 8 : 600));
    switch (random.nextInt(7)) {
      case 0 -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(8)));
      case 1 -> Arrays.fill(bytes, at, end, (byte) 0);
      case 2 -> Arrays.fill(bytes, at, end, (byte) (random.nextBoolean() ? 0x7F : 0xFF));
      case 3 -> {
        for (int i = at; i < end; i++) {
          bytes[i] = (byte) random.nextInt();
        }
      }
      case 4 -> bytes = Arrays.copyOf(bytes, at);
      case 5 -> bytes = splice(bytes, at, end);
      default -> bytes = splice(bytes, end, at);
    }
    return bytes;
  }

  /** The bytes up to one place, then those from another: a gap, or a stretch repeated. */
  private static byte[] splice(byte[] bytes, int upTo, int from) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(bytes, 0, upTo);
    out.write(bytes, from, bytes.length - from);
    return out.toByteArray();
  }
}
