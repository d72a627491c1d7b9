package dev.winnow.cli.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The check tells a breaking change from a compatible one. {@code .ci/run} applies it. */
final class ReleasedApiTest {
  @TempDir Path directory;

  @ParameterizedTest(name = "{0} to {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          public class A {}                           | class A {}
          public class A {}                           | public final class A {}
          public class A {}                           | public abstract class A {}
          public class A implements Cloneable {}      | public class A {}
          public class A { public void m() {} }       | public class A {}
          public class A { public void m() {} }       | public class A { protected void m() {} }
          public class A { public void m() {} }       | public class A { public final void m() {} }
          public class A { public int f; }            | public class A { public long f; }
          public class A { public int f; }            | public class A { public final int f = 0; }
          public class A { public class B {} }        | public class A { class B {} }
          public record A(int a) {}                   | public record A(int a, int b) {}
          public enum A { X, Y }                      | public enum A { X }
          public interface A { void m(); }            | public interface A { void m(); void n(); }
          public interface A { void m(); }            | public interface A { void m() throws Exception; }
          public interface A { void m(int... a); }    | public interface A { void m(int[] a); }
          public interface A { Iterable<Long> m(); }  | public interface A { Iterable<Byte> m(); }
          """)
  void aBreakingChangeLosesAPromise(String before, String after) throws IOException {
    Set<String> lost = promises(before);
    lost.removeAll(promises(after));

    assertThat(lost).isNotEmpty();
  }

  @ParameterizedTest(name = "{0} to {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          public class A {}                           | public class A { public void m() {} }
          public final class A {}                     | public class A implements Cloneable {}
          public class A { void m() {} class B {} }   | public class A {}
          public record A(int a) {}                   | public record A(int a, int b) { public A(int a) { this(a, 0); } }
          public enum A { X }                         | public enum A { X, Y }
          public interface A { void m(); }            | public interface A { void m(); default void n() {} }
          """)
  void aCompatibleChangeKeepsThemAll(String before, String after) throws IOException {
    assertThat(promises(after)).containsAll(promises(before));
  }

  private Set<String> promises(String source) throws IOException {
    Path classes = Files.createTempDirectory(directory, "classes");
    Path file =
        Files.writeString(classes.resolve("A.java"), "package dev.winnow.client; " + source);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-cp", classes.toString(), "-proc:none", file.toString()))
        .isZero();
    return ReleasedApi.promises(List.of(classes));
  }
}
