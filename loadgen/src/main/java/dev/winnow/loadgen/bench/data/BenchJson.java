package dev.winnow.loadgen.bench.data;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Records as JSON with snake_case names: the report, and what is kept between runs. */
public final class BenchJson {
  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .changeDefaultPropertyInclusion(
              inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
          .build();

  private BenchJson() {}

  public static String pretty(Object value) {
    return MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value) + "\n";
  }

  /** Writes the file whole or not at all. */
  public static void keep(Path file, Object value) throws IOException {
    Path partial = file.resolveSibling(file.getFileName() + "." + ProcessHandle.current().pid());
    Files.writeString(partial, pretty(value));
    Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
  }

  /** Empty if the file is missing or damaged: whatever is kept can be worked out again. */
  public static <T> Optional<T> recall(Path file, Class<T> type) throws IOException {
    if (!Files.isRegularFile(file)) {
      return Optional.empty();
    }
    try {
      return Optional.ofNullable(MAPPER.readValue(Files.readAllBytes(file), type));
    } catch (JacksonException _) {
      return Optional.empty();
    }
  }
}
