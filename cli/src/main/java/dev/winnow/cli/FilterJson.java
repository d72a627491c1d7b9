package dev.winnow.cli;

import dev.winnow.client.Filter;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option's value as a filter. */
final class FilterJson implements ITypeConverter<Filter> {
  @Override
  public Filter convert(String json) {
    try {
      return Filter.parse(json);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
