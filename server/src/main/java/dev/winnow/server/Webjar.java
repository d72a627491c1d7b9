package dev.winnow.server;

import dev.winnow.server.json.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** The console's libraries. Their addresses carry no version, so only the pom names one. */
enum Webjar {
  UPLOT("org.webjars.npm", "uplot"),
  SWAGGER_UI("org.webjars", "swagger-ui");

  private final String group;
  private final String artifact;

  Webjar(String group, String artifact) {
    this.group = group;
    this.artifact = artifact;
  }

  /** Where the library's files appear under {@code /console/}. */
  String prefix() {
    return "lib/" + artifact + "/";
  }

  /** Where they are on the class path. */
  String folder() throws IOException {
    String descriptor = "/META-INF/maven/" + group + "/" + artifact + "/pom.properties";
    try (InputStream file = Webjar.class.getResourceAsStream(descriptor)) {
      if (file == null) {
        throw new Problem(
            Problem.Kind.NOT_FOUND, group + ":" + artifact + " is not on the class path");
      }
      var properties = new Properties();
      properties.load(file);
      return "/META-INF/resources/webjars/%s/%s/"
          .formatted(artifact, properties.getProperty("version"));
    }
  }
}
