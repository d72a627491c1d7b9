package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.RecordNotFoundException;
import dev.winnow.indexing.search.SearchTimeoutException;
import java.util.Locale;
import org.eclipse.jetty.http.HttpStatus;
import tools.jackson.core.JsonGenerator;

/** A failure as the client sees it: an RFC 9457 problem document. It has no stack trace. */
final class Problem extends RuntimeException {
  static final String CONTENT_TYPE = "application/problem+json";

  private static final long serialVersionUID = 1;

  /** What went wrong. The names, in lower case, are the document's {@code code}. */
  enum Kind {
    INVALID_REQUEST(400),
    UNAUTHORIZED(401),
    FORBIDDEN(403),
    NOT_FOUND(404),
    METHOD_NOT_ALLOWED(405),
    REQUEST_TIMEOUT(408),
    CONFLICT(409),
    READ_ONLY(409),
    TOO_LARGE(413),
    UNSUPPORTED_ENCODING(415),
    LINES_REFUSED(422),
    OVERLOADED(429),
    INTERNAL(500),
    UNAVAILABLE(503),
    DAMAGED(503),
    TIMEOUT(504),
    DISK_FULL(507);

    final int status;
    private final String code = name().toLowerCase(Locale.ROOT);

    Kind(int status) {
      this.status = status;
    }

    String code() {
      return code;
    }

    /** Whether the same request may well succeed a moment later. */
    boolean isTransient() {
      return this == OVERLOADED || this == UNAVAILABLE;
    }
  }

  final Kind kind;
  final int status;
  final String detail;

  Problem(Kind kind, String detail) {
    this(kind, kind.status, detail);
  }

  Problem(Kind kind, int status, String detail) {
    super(detail, null, false, false);
    this.kind = kind;
    this.status = status;
    this.detail = clipped(detail);
  }

  /** A message of bounded length, in well-formed Unicode. */
  static String clipped(String message) {
    return Excerpt.clipped(message, 1_000);
  }

  static Problem invalid(String detail) {
    return new Problem(Kind.INVALID_REQUEST, detail);
  }

  static Problem stopping() {
    return new Problem(Kind.UNAVAILABLE, "the server is stopping; retry when it is back");
  }

  /** The reply to a failure. For an unexpected one it names only the class, to leak nothing. */
  static Problem from(Throwable failure) {
    String message = String.valueOf(failure.getMessage());
    return switch (failure) {
      case Problem problem -> problem;
      case StoreException store -> new Problem(kindOf(store), message);
      case RecordNotFoundException _ -> new Problem(Kind.NOT_FOUND, message);
      case SearchTimeoutException _ -> new Problem(Kind.TIMEOUT, message);
      case InvalidInputException _ -> invalid(message);
      default ->
          new Problem(
              Kind.INTERNAL,
              "the server failed with %s; its log has the details"
                  .formatted(failure.getClass().getSimpleName()));
    };
  }

  private static Kind kindOf(StoreException failure) {
    return switch (failure) {
      case StoreException.NotFound _ -> Kind.NOT_FOUND;
      case StoreException.Conflict _ -> Kind.CONFLICT;
      case StoreException.ReadOnly _ -> Kind.READ_ONLY;
      case StoreException.Busy _ -> Kind.OVERLOADED;
      case StoreException.DiskFull _ -> Kind.DISK_FULL;
      case StoreException.Closed _, StoreException.IoFailure _ -> Kind.UNAVAILABLE;
      case StoreException.Bug _ -> Kind.INTERNAL;
      case StoreException.Damaged _, StoreException.NewerFormat _ -> Kind.DAMAGED;
    };
  }

  void writeFields(JsonGenerator json) {
    json.writeStringProperty("type", "urn:winnow:problem:" + kind.code());
    json.writeStringProperty("title", HttpStatus.getMessage(status));
    json.writeNumberProperty("status", status);
    json.writeStringProperty("code", kind.code());
    json.writeStringProperty("detail", detail);
  }
}
