package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpStream;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/**
 * Lets web pages of some origins call the server (CORS). Cookies play no part: a page sends a key
 * or token like any client.
 *
 * <p>Jetty's own handler sets its headers before the work, so they are lost when a failure resets
 * the reply, and the page sees only a network error. This one adds them as the reply goes out.
 */
final class CrossOrigin extends Handler.Wrapper {
  private static final String ANY = "*";
  private static final Pattern ORIGIN =
      Pattern.compile("[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\\[[0-9a-f:]+])(:\\d{1,5})?");

  private final List<String> origins;

  CrossOrigin(List<String> origins, Handler next) {
    super(next);
    this.origins = origins;
  }

  /** An origin as a browser spells it, or {@link IllegalArgumentException}. */
  static String parse(String text) {
    String origin = text.strip().toLowerCase(Locale.ROOT).replaceFirst("/$", "");
    if (!origin.equals(ANY) && !ORIGIN.matcher(origin).matches()) {
      throw new IllegalArgumentException(
          "%s is not an origin; give one such as https://app.example.com, with no path, or *"
              .formatted(Excerpt.of(text)));
    }
    return origin.replaceFirst(origin.startsWith("https:") ? ":443$" : ":80$", "");
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) throws Exception {
    HttpFields asked = request.getHeaders();
    String origin = asked.get(HttpHeader.ORIGIN);
    boolean allowed = origin != null && (origins.contains(origin) || origins.contains(ANY));
    request.addHttpStreamWrapper(
        stream ->
            new HttpStream.Wrapper(stream) {
              @Override
              public void prepareResponse(HttpFields.Mutable headers) {
                headers.add(HttpHeader.VARY, "Origin");
                if (allowed) {
                  headers.put(HttpHeader.ACCESS_CONTROL_ALLOW_ORIGIN, origin);
                  headers.put(HttpHeader.ACCESS_CONTROL_EXPOSE_HEADERS, "Retry-After");
                }
                super.prepareResponse(headers);
              }
            });
    if (!allowed
        || !HttpMethod.OPTIONS.is(request.getMethod())
        || !asked.contains(HttpHeader.ACCESS_CONTROL_REQUEST_METHOD)) {
      return super.handle(request, response, callback);
    }
    // A preflight carries no key. The wildcard admits tracing headers, but not Authorization.
    response.setStatus(HttpStatus.NO_CONTENT_204);
    response
        .getHeaders()
        .put(HttpHeader.ACCESS_CONTROL_ALLOW_METHODS, "GET, HEAD, POST, PUT, PATCH, DELETE")
        .put(HttpHeader.ACCESS_CONTROL_ALLOW_HEADERS, "Authorization, *")
        .put(HttpHeader.ACCESS_CONTROL_MAX_AGE, "7200");
    callback.succeeded();
    return true;
  }
}
