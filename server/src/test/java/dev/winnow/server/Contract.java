package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.atlassian.oai.validator.OpenApiInteractionValidator;
import com.atlassian.oai.validator.model.Request;
import com.atlassian.oai.validator.model.SimpleRequest;
import com.atlassian.oai.validator.model.SimpleResponse;
import com.atlassian.oai.validator.report.ValidationReport;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The OpenAPI file as a judge of real traffic. A field that it does not list is an error. */
final class Contract {
  static final String TEXT = read();

  private static final OpenApiInteractionValidator VALIDATOR =
      OpenApiInteractionValidator.createForInlineApiSpecification(TEXT).build();

  private Contract() {}

  static ValidationReport judgeRequest(String method, String path, String json) {
    var request = new SimpleRequest.Builder(method, path).withContentType("application/json");
    if (!json.isEmpty()) {
      request.withBody(json);
    }
    return VALIDATOR.validateRequest(request.build());
  }

  static ValidationReport judgeReply(String method, String path, HttpReply reply) {
    var response = SimpleResponse.Builder.status(reply.status()).withBody(reply.text());
    reply.headers().map().forEach(response::withHeader);
    return VALIDATOR.validateResponse(path, Request.Method.valueOf(method), response.build());
  }

  static void require(ValidationReport report) {
    assertThat(report.getMessages())
        .filteredOn(message -> message.getLevel() == ValidationReport.Level.ERROR)
        .isEmpty();
  }

  private static String read() {
    try (InputStream file = WinnowServer.class.getResourceAsStream("openapi.json")) {
      return new String(file.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
