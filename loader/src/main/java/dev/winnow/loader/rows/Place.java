package dev.winnow.loader.rows;

import java.io.Serializable;

/**
 * Where a row is, in the terms of the tools that show its file.
 *
 * @param unit {@code line} in a text file, counted from 1 as editors do; otherwise {@code row},
 *     counted from 0 as NumPy and pandas do
 */
public record Place(String file, String unit, long number) implements Serializable {

  @Override
  public String toString() {
    return file + ", " + unit + " " + number;
  }
}
