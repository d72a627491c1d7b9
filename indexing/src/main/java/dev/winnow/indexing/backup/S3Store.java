package dev.winnow.indexing.backup;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.utils.Md5Utils;

/**
 * Objects under a prefix of an S3 bucket. The SDK finds the region, the endpoint and the keys in
 * its usual places, and repeats a call that was throttled or cut off.
 */
final class S3Store implements ObjectStore {
  private static final int PRECONDITION_FAILED = 412;
  private static final Duration ATTEMPT_TIMEOUT = Duration.ofMinutes(2);

  private final String bucket;
  private final String prefix;
  private @Nullable S3Client client;

  S3Store(String bucket, String prefix) {
    this.bucket = bucket;
    this.prefix = prefix.isEmpty() ? "" : prefix + "/";
  }

  /** Made on first use, because finding the region may fail like any call. */
  private synchronized S3Client client() {
    if (client == null) {
      S3ClientBuilder builder =
          S3Client.builder()
              .httpClientBuilder(
                  UrlConnectionHttpClient.builder().socketTimeout(Duration.ofSeconds(10)))
              // Content-MD5 protects each upload, and unlike trailing checksums every store has it.
              .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
              .overrideConfiguration(config -> config.apiCallAttemptTimeout(ATTEMPT_TIMEOUT));
      // A store of one's own seldom has a host name for each bucket.
      boolean ownEndpoint =
          Stream.of(
                  System.getenv("AWS_ENDPOINT_URL"),
                  System.getenv("AWS_ENDPOINT_URL_S3"),
                  System.getProperty("aws.endpointUrl"))
              .anyMatch(Objects::nonNull);
      client = builder.forcePathStyle(ownEndpoint).build();
    }
    return client;
  }

  @Override
  public void prepare(List<String> folders) {}

  @Override
  public void put(String key, byte[] content) throws IOException {
    call(s3 -> s3.putObject(upload(key, content).build(), body(content)));
  }

  /** S3 answers 409 while a rival's write is under way. That is a failure, to be tried again. */
  @Override
  public boolean create(String key, byte[] content) throws IOException {
    return call(
        s3 -> {
          try {
            s3.putObject(upload(key, content).ifNoneMatch("*").build(), body(content));
            return true;
          } catch (S3Exception e) {
            if (e.statusCode() == PRECONDITION_FAILED) {
              return false;
            }
            throw e;
          }
        });
  }

  private PutObjectRequest.Builder upload(String key, byte[] content) {
    return PutObjectRequest.builder()
        .bucket(bucket)
        .key(prefix + key)
        .contentMD5(Md5Utils.md5AsBase64(content));
  }

  /** Unlike {@code fromBytes}, this makes no copy. */
  private static RequestBody body(byte[] content) {
    return RequestBody.fromContentProvider(
        () -> new ByteArrayInputStream(content), content.length, "application/octet-stream");
  }

  @Override
  public byte @Nullable [] get(String key) throws IOException {
    return ifPresent(
            s3 ->
                s3.getObjectAsBytes(get -> get.bucket(bucket).key(prefix + key))
                    .asByteArrayUnsafe())
        .orElse(null);
  }

  @Override
  public boolean exists(String key) throws IOException {
    return ifPresent(s3 -> s3.headObject(head -> head.bucket(bucket).key(prefix + key)))
        .isPresent();
  }

  /** S3 lists in order, 1,000 keys to a page, and no page past {@code before} is asked for. */
  @Override
  public List<String> list(String folder, String after, String before) throws IOException {
    String start = prefix + folder + "/";
    return call(
        s3 ->
            s3
                .listObjectsV2Paginator(
                    list ->
                        list.bucket(bucket)
                            .prefix(start)
                            .startAfter(after.isEmpty() ? null : start + after))
                .contents()
                .stream()
                .map(object -> object.key().substring(start.length()))
                .takeWhile(name -> name.compareTo(before) < 0)
                .filter(name -> !name.isEmpty())
                .toList());
  }

  @Override
  public void delete(String key) throws IOException {
    call(s3 -> s3.deleteObject(delete -> delete.bucket(bucket).key(prefix + key)));
  }

  private <T> Optional<T> ifPresent(Function<S3Client, T> request) throws IOException {
    return call(
        s3 -> {
          try {
            return Optional.of(request.apply(s3));
          } catch (NoSuchKeyException e) {
            return Optional.empty();
          }
        });
  }

  private <T> T call(Function<S3Client, T> request) throws IOException {
    try {
      return request.apply(client());
    } catch (SdkException | UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      client.close();
    }
  }

  @Override
  public String toString() {
    return "s3://" + bucket + "/" + prefix;
  }
}
