package dev.winnow.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.util.encoders.DecoderException;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TLS context that follows the PEM files of a chain and its key, which may be one file. New
 * connections get a renewed certificate, and open ones go on. Files that cannot be used leave the
 * last good pair in service.
 */
final class TlsFiles extends SslContextFactory.Server {
  /** The store never leaves memory, but its interface insists on a password. */
  private static final String PASSWORD = "winnow";

  private static final Logger LOG = LoggerFactory.getLogger(TlsFiles.class);
  private static final long PERIOD_MILLIS = 500;

  private final Path certificate;
  private final Path privateKey;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("winnow-tls").factory());

  /** The content is compared, since a renewal may swap a link or keep the file's time. */
  private String lastSeen;

  TlsFiles(Path certificate, Path privateKey) throws IOException {
    this.certificate = certificate;
    this.privateKey = privateKey;
    lastSeen = content();
    setKeyStore(keyStore());
    setKeyStorePassword(PASSWORD);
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
      KeyStore renewed = keyStore();
      reload(context -> context.setKeyStore(renewed));
      LOG.info("the TLS certificate in {} has changed, and is in use", certificate);
    } catch (Exception e) {
      LOG.warn("{}. The previous certificate stays in use", e.getMessage());
    }
  }

  private String content() {
    try {
      return Files.readString(certificate, ISO_8859_1) + Files.readString(privateKey, ISO_8859_1);
    } catch (IOException e) {
      return ""; // Loading them says what is wrong.
    }
  }

  private KeyStore keyStore() throws IOException {
    Certificate[] chain = chain();
    PublicKey publicKey = chain[0].getPublicKey();
    try {
      PrivateKey key = key(publicKey);
      requirePair(key, publicKey);
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      store.setKeyEntry("winnow", key, PASSWORD.toCharArray(), chain);
      return store;
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException(
          "the TLS key in %s does not fit the first certificate in %s: %s"
              .formatted(privateKey, certificate, e.getMessage()),
          e);
    }
  }

  /** Client sockets that trust this server's certificate and no other. */
  SSLSocketFactory trustingSockets() throws IOException {
    try {
      KeyStore trusted = KeyStore.getInstance("PKCS12");
      trusted.load(null, null);
      trusted.setCertificateEntry("winnow", chain()[0]);
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context.getSocketFactory();
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot trust the TLS certificate in " + certificate, e);
    }
  }

  private Certificate[] chain() throws IOException {
    List<Certificate> chain = new ArrayList<>();
    for (Object block : blocks(certificate)) {
      if (block instanceof X509CertificateHolder found) {
        try {
          chain.add(new JcaX509CertificateConverter().getCertificate(found));
        } catch (CertificateException e) {
          throw damaged(certificate, e);
        }
      }
    }
    if (chain.isEmpty()) {
      throw new IOException(
          certificate + " has no BEGIN CERTIFICATE block; give a certificate in PEM");
    }
    return chain.toArray(Certificate[]::new);
  }

  private PrivateKey key(PublicKey publicKey) throws IOException, GeneralSecurityException {
    for (Object block : blocks(privateKey)) {
      if (block instanceof PEMKeyPair bare) {
        // OpenSSL's older forms need not name the curve, and the certificate does.
        var algorithm = SubjectPublicKeyInfo.getInstance(publicKey.getEncoded()).getAlgorithm();
        block = new PrivateKeyInfo(algorithm, bare.getPrivateKeyInfo().parsePrivateKey());
      }
      if (block instanceof PrivateKeyInfo key) {
        return KeyFactory.getInstance(publicKey.getAlgorithm())
            .generatePrivate(new PKCS8EncodedKeySpec(key.getEncoded()));
      }
    }
    throw new IOException(privateKey + " has no BEGIN PRIVATE KEY block; give a key in PEM");
  }

  /** A mismatch would otherwise show only as failed handshakes, on the clients' side. */
  private static void requirePair(PrivateKey key, PublicKey publicKey)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    byte[] signed = signature.sign();
    signature.initVerify(publicKey);
    if (!signature.verify(signed)) {
      throw new GeneralSecurityException("they are not a pair");
    }
  }

  private static List<Object> blocks(Path file) throws IOException {
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      throw new IOException("cannot read the TLS file " + file + "; check its path and its owner");
    }
    // The parser finds a marker only at the start of a line, not after an indent or a BOM.
    String text = Files.readString(file, ISO_8859_1).replaceAll("-----(BEGIN|END) ", "\n$0");
    if (text.contains("BEGIN ENCRYPTED") || text.contains("Proc-Type:")) {
      throw new IOException(
          "the TLS key in " + file + " is encrypted; decrypt it with openssl pkey");
    }
    List<Object> blocks = new ArrayList<>();
    try (var parser = new PEMParser(new StringReader(text))) {
      for (Object block; (block = parser.readObject()) != null; ) {
        blocks.add(block);
      }
    } catch (IOException | DecoderException e) {
      throw damaged(file, e);
    }
    return blocks;
  }

  private static IOException damaged(Path file, Exception cause) {
    return new IOException("the TLS file " + file + " is damaged: " + cause.getMessage(), cause);
  }
}
