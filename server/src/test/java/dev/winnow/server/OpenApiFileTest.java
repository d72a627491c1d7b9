package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class OpenApiFileTest {
  /** Generators of TypeScript make a property required if it has a default. */
  @Test
  void schemasGiveTheirDefaultsInWords() {
    JsonNode schemas = JsonMapper.shared().readTree(Contract.TEXT).at("/components/schemas");
    assertThat(schemas.has("SearchRequest")).isTrue();
    assertThat(schemas.findParents("default"))
        .as("schemas with a \"default\"; end the description with \"Default: `value`.\" instead")
        .isEmpty();
  }
}
