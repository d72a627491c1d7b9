package dev.winnow.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.security.KeyStore;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TLS context that follows its files while Jetty runs it. New connections get a renewed
 * certificate, and open ones go on. Files that cannot be used leave the last good pair in service.
 */
final class TlsRenewal extends SslContextFactory.Server {
  private static final Logger LOG = LoggerFactory.getLogger(TlsRenewal.class);
  private static final long PERIOD_MILLIS = 500;

  private final TlsFiles files;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("winnow-tls").factory());

  /** The content is compared, since a renewal may swap a link or keep the file's time. */
  private String lastSeen;

  TlsRenewal(TlsFiles files) throws IOException {
    this.files = files;
    lastSeen = content();
    setKeyStore(files.keyStore());
    setKeyStorePassword(TlsFiles.PASSWORD);
  }

  @Override
  protected void doStart() throws Exception {
    super.doStart();
    var _ =
        timer.scheduleWithFixedDelay(
            this::renewIfChanged, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
  }

  @Override
  protected void doStop() throws Exception {
    timer.close();
    super.doStop();
  }

  private void renewIfChanged() {
    String content = content();
    if (content.equals(lastSeen)) {
      return;
    }
    lastSeen = content;
    try {
      KeyStore renewed = files.keyStore();
      reload(context -> context.setKeyStore(renewed));
      LOG.info("the TLS certificate in {} has changed, and is in use", files.certificate());
    } catch (Exception e) {
      LOG.warn("{}. The previous certificate stays in use", e.getMessage());
    }
  }

  private String content() {
    try {
      return Files.readString(files.certificate(), ISO_8859_1)
          + Files.readString(files.privateKey(), ISO_8859_1);
    } catch (IOException e) {
      return ""; // Loading them says what is wrong.
    }
  }
}
