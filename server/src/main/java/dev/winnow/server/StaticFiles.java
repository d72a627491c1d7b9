package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.server.Problem.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the OpenAPI file and the console, which is the {@code console/} folder of the jar. */
final class StaticFiles {
  /** Nothing from another origin and no inline script or style, whatever a record's text holds. */
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
          + "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
          + "frame-ancestors 'none'";

  /** No part starts with a dot, so no name can lead out of the folder. */
  private static final Pattern ASSET = Pattern.compile("(?:\\w[\\w.-]*/){0,8}\\w[\\w.-]*\\.(\\w+)");

  private static final Map<String, String> CONTENT_TYPES =
      Map.of(
          "html", "text/html; charset=utf-8",
          "css", "text/css; charset=utf-8",
          "js", "text/javascript; charset=utf-8",
          "json", "application/json",
          "svg", "image/svg+xml",
          "png", "image/png",
          "ico", "image/x-icon",
          "woff2", "font/woff2");

  /** The Maven group of each library under {@code /console/lib/}, by its artifact. */
  private static final Map<String, String> WEBJARS =
      Map.of("uplot", "org.webjars.npm", "swagger-ui", "org.webjars");

  private StaticFiles() {}

  static void openApi(Exchange exchange) throws IOException {
    send(exchange, "/dev/winnow/server/", "openapi.json");
  }

  static void consolePage(Exchange exchange) throws IOException {
    send(exchange, "/console/", "index.html");
  }

  static void consoleAsset(Exchange exchange) throws IOException {
    String name = exchange.name();
    String[] parts = name.split("/", 3);
    if (parts.length == 3 && parts[0].equals("lib") && WEBJARS.containsKey(parts[1])) {
      send(exchange, webjarFolder(parts[1]), parts[2]);
    } else {
      send(exchange, "/console/", name);
    }
  }

  /** The folder has the library's version in its name, which only the pom should have to know. */
  private static String webjarFolder(String artifact) throws IOException {
    String descriptor =
        "/META-INF/maven/%s/%s/pom.properties".formatted(WEBJARS.get(artifact), artifact);
    try (InputStream file = StaticFiles.class.getResourceAsStream(descriptor)) {
      if (file == null) {
        throw new Problem(Kind.NOT_FOUND, artifact + " is not on the class path");
      }
      var properties = new Properties();
      properties.load(file);
      return "/META-INF/resources/webjars/%s/%s/"
          .formatted(artifact, properties.getProperty("version"));
    }
  }

  private static void send(Exchange exchange, String folder, String name) throws IOException {
    Matcher asset = ASSET.matcher(name);
    String contentType = asset.matches() ? CONTENT_TYPES.get(asset.group(1)) : null;
    if (contentType == null) {
      throw missing(name);
    }
    try (InputStream file = StaticFiles.class.getResourceAsStream(folder + name)) {
      if (file == null) {
        throw missing(name);
      }
      exchange.output.header("Content-Security-Policy", CONTENT_SECURITY_POLICY);
      exchange.output.header("Referrer-Policy", "no-referrer");
      exchange.output.header("Cache-Control", "no-cache");
      exchange.output.send(200, contentType, file::transferTo);
    }
  }

  private static Problem missing(String name) {
    return new Problem(Kind.NOT_FOUND, "the console has no file " + Excerpt.of(name));
  }
}
