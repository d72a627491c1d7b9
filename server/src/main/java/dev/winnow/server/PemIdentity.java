package dev.winnow.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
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
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/**
 * Loads a TLS identity from PEM: a certificate chain, and an RSA, EC or EdDSA key in PKCS #8 or in
 * OpenSSL's older forms. The two may be one file.
 *
 * <p>No library reads what this does. The JDK's PEM reader is still a preview, and PemUtils, over
 * Bouncy Castle, refuses the output of {@code openssl ecparam -genkey}, a byte order mark and
 * indented blocks.
 */
final class PemIdentity {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);

  /** The store never leaves memory, but its interface insists on a password. */
  private static final String PASSWORD = "winnow";

  private PemIdentity() {}

  static SslContextFactory.Server load(TlsFiles files) throws IOException {
    Certificate[] chain = chain(files.certificate());
    PublicKey publicKey = chain[0].getPublicKey();
    try {
      PrivateKey key = privateKey(files.privateKey(), publicKey);
      requirePair(key, publicKey);
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      store.setKeyEntry("winnow", key, PASSWORD.toCharArray(), chain);
      var factory = new SslContextFactory.Server();
      factory.setKeyStore(store);
      factory.setKeyStorePassword(PASSWORD);
      return factory;
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException(
          "the TLS key in %s does not fit the first certificate in %s: %s"
              .formatted(files.privateKey(), files.certificate(), e.getMessage()),
          e);
    }
  }

  static Certificate[] chain(Path file) throws IOException {
    List<Certificate> chain = new ArrayList<>();
    try {
      for (Matcher block = BLOCK.matcher(read(file)); block.find(); ) {
        if (block.group(1).equals("CERTIFICATE")) {
          var der = new ByteArrayInputStream(Base64.getMimeDecoder().decode(block.group(2)));
          chain.add(CertificateFactory.getInstance("X.509").generateCertificate(der));
        }
      }
    } catch (CertificateException | IllegalArgumentException e) {
      throw new IOException("a TLS certificate in " + file + " is damaged: " + e.getMessage(), e);
    }
    if (chain.isEmpty()) {
      throw new IOException(file + " has no BEGIN CERTIFICATE block; give a certificate in PEM");
    }
    return chain.toArray(Certificate[]::new);
  }

  private static PrivateKey privateKey(Path file, PublicKey publicKey)
      throws IOException, GeneralSecurityException {
    for (Matcher block = BLOCK.matcher(read(file)); block.find(); ) {
      String label = block.group(1);
      if (!label.endsWith("PRIVATE KEY")) {
        continue;
      }
      if (label.startsWith("ENCRYPTED") || block.group(2).contains("Proc-Type:")) {
        throw new IOException(
            "the TLS key in " + file + " is encrypted; decrypt it with openssl pkey");
      }
      byte[] der = Base64.getMimeDecoder().decode(block.group(2));
      byte[] pkcs8 = label.equals("PRIVATE KEY") ? der : toPkcs8(der, publicKey);
      return KeyFactory.getInstance(publicKey.getAlgorithm())
          .generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
    }
    throw new IOException(file + " has no BEGIN PRIVATE KEY block; give a key in PEM");
  }

  /** PKCS #8 is the bare key after a version and the algorithm, which the public key also names. */
  private static byte[] toPkcs8(byte[] bareKey, PublicKey publicKey) {
    byte[] info = publicKey.getEncoded();
    int algorithmStart = 2 + (info[1] < 0 ? info[1] & 0x7F : 0);
    int algorithmEnd = algorithmStart + 2 + (info[algorithmStart + 1] & 0x7F);
    byte[] version = {2, 1, 0};
    return der(
        0x30, version, Arrays.copyOfRange(info, algorithmStart, algorithmEnd), der(4, bareKey));
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    var out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0xFF) {
      out.write(0x82);
      out.write(length >> 8);
    } else if (length > 0x7F) {
      out.write(0x81);
    }
    out.write(length);
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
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

  private static String read(Path file) throws IOException {
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      throw new IOException("cannot read the TLS file " + file + "; check its path and its owner");
    }
    return Files.readString(file, ISO_8859_1);
  }
}
