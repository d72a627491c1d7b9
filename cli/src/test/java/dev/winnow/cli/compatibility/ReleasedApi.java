package dev.winnow.cli.compatibility;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_INTERFACE;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_SYNTHETIC;
import static java.lang.classfile.ClassFile.ACC_VARARGS;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodSignature;
import java.lang.classfile.Signature;
import java.lang.classfile.Signature.TypeArg;
import java.lang.classfile.attribute.InnerClassInfo;
import java.lang.classfile.attribute.SignatureAttribute;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.constant.ClassDesc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lists what compiled classes promise to the programs that use them, one promise to a line. A
 * compatible change only adds lines, so a release's list must be part of every later one.
 *
 * <p>It needs only the JDK: {@code java ReleasedApi.java check|record BASELINE CLASSES...}.
 */
final class ReleasedApi {
  /** The classes that ARCHITECTURE.md names under "What stays compatible". */
  private static final Pattern API =
      Pattern.compile(
          "dev/winnow/((client|langchain4j|opensearch|rerank(?!/internal))/.*"
              + "|(server/(WinnowServer|ServerOptions)"
              + "|loadgen/bench/(IndexKind|IndexSpec|OpenIndex))(\\$.*)?)");

  private ReleasedApi() {}

  public static void main(String[] args) throws IOException {
    if (args.length < 3 || !args[0].matches("check|record")) {
      System.err.println("Usage: java ReleasedApi.java check|record BASELINE CLASSES...");
      System.exit(2);
    }
    Path baseline = Path.of(args[1]);
    SortedSet<String> now = promises(Stream.of(args).skip(2).map(Path::of).toList());
    if (args[0].equals("record")) {
      Files.write(baseline, now);
      return;
    }
    List<String> broken =
        Files.readAllLines(baseline).stream().filter(p -> !now.contains(p)).toList();
    if (!broken.isEmpty()) {
      System.err.println("Released API was removed or changed. These no longer hold:");
      broken.forEach(promise -> System.err.println("  " + promise));
      System.exit(1);
    }
  }

  /** The promises of the API classes under these directories. */
  static SortedSet<String> promises(List<Path> directories) throws IOException {
    Map<String, ClassModel> classes = new HashMap<>();
    for (Path directory : directories) {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : files.filter(f -> f.toString().endsWith(".class")).toList()) {
          ClassModel type = ClassFile.of().parse(file);
          classes.put(type.thisClass().asInternalName(), type);
        }
      }
    }
    SortedSet<String> promises = new TreeSet<>();
    classes.forEach(
        (name, type) -> {
          if (API.matcher(name).matches() && isVisible(type, classes)) {
            promisesOf(type).forEach(promise -> promises.add(name(name) + ": " + promise));
          }
        });
    return promises;
  }

  private static boolean isVisible(ClassModel type, Map<String, ClassModel> classes) {
    Optional<InnerClassInfo> nesting =
        type.findAttribute(Attributes.innerClasses()).stream()
            .flatMap(inner -> inner.classes().stream())
            .filter(inner -> inner.innerClass().equals(type.thisClass()))
            .findAny();
    if (nesting.isEmpty()) {
      return isVisible(type.flags().flagsMask());
    }
    return isVisible(nesting.get().flagsMask())
        && nesting
            .get()
            .outerClass()
            .filter(outer -> isVisible(classes.get(outer.asInternalName()), classes))
            .isPresent();
  }

  private static boolean isVisible(int flags) {
    return has(flags, ACC_PUBLIC | ACC_PROTECTED) && !has(flags, ACC_SYNTHETIC);
  }

  private static List<String> promisesOf(ClassModel type) {
    int flags = type.flags().flagsMask();
    List<String> promises = new ArrayList<>();
    promises.add(has(flags, ACC_INTERFACE) ? "is an interface" : "is a class");
    if (!has(flags, ACC_ABSTRACT)) {
      promises.add("is not abstract");
    }
    Stream.concat(type.superclass().stream(), type.interfaces().stream())
        .filter(parent -> !parent.name().equalsString("java/lang/Object"))
        .forEach(parent -> promises.add("is a " + name(parent.asInternalName())));

    boolean extensible =
        !has(flags, ACC_FINAL) && type.findAttribute(Attributes.permittedSubclasses()).isEmpty();
    SortedSet<String> required = new TreeSet<>();
    for (MethodModel method : type.methods()) {
      int access = method.flags().flagsMask();
      if (!isVisible(access)) {
        continue;
      }
      promises.add(modifiers(access) + describe(method));
      if (extensible
          && !has(access, ACC_FINAL | ACC_STATIC)
          && !method.methodName().equalsString("<init>")) {
        promises.add("can override " + describe(method));
      }
      if (has(access, ACC_ABSTRACT)) {
        required.add(describe(method));
      }
    }
    if (extensible) {
      // One line for all, since a further abstract method breaks every subclass.
      promises.add("can be extended by implementing " + required);
    }
    for (FieldModel field : type.fields()) {
      int access = field.flags().flagsMask();
      if (isVisible(access)) {
        Signature signature =
            field
                .findAttribute(Attributes.signature())
                .map(SignatureAttribute::asTypeSignature)
                .orElse(Signature.of(field.fieldTypeSymbol()));
        promises.add(modifiers(access) + describe(signature) + " " + field.fieldName());
        if (!has(access, ACC_FINAL)) {
          promises.add("can assign " + field.fieldName());
        }
      }
    }
    return promises;
  }

  private static String modifiers(int flags) {
    return (has(flags, ACC_PUBLIC) ? "" : "protected ") + (has(flags, ACC_STATIC) ? "static " : "");
  }

  private static String describe(MethodModel method) {
    MethodSignature signature =
        method
            .findAttribute(Attributes.signature())
            .map(SignatureAttribute::asMethodSignature)
            .orElse(MethodSignature.of(method.methodTypeSymbol()));
    String name =
        method.methodName().equalsString("<init>")
            ? "new"
            : describe(signature.result()) + " " + method.methodName();
    String parameters =
        signature.arguments().stream().map(ReleasedApi::describe).collect(joining(", "));
    if (has(method.flags().flagsMask(), ACC_VARARGS)) {
      parameters = parameters.replaceFirst("\\[]$", "...");
    }
    String thrown =
        method.findAttribute(Attributes.exceptions()).stream()
            .flatMap(clause -> clause.exceptions().stream())
            .map(ClassEntry::asInternalName)
            .map(ReleasedApi::name)
            .sorted()
            .collect(joining(", "));
    return name + "(" + parameters + ")" + (thrown.isEmpty() ? "" : " throws " + thrown);
  }

  private static String describe(Signature type) {
    return switch (type) {
      case Signature.BaseTypeSig base ->
          ClassDesc.ofDescriptor(base.signatureString()).displayName();
      case Signature.ArrayTypeSig array -> describe(array.componentSignature()) + "[]";
      case Signature.TypeVarSig variable -> variable.identifier();
      case Signature.ClassTypeSig named when named.typeArgs().isEmpty() -> name(named.className());
      case Signature.ClassTypeSig generic ->
          name(generic.className())
              + generic.typeArgs().stream()
                  .map(ReleasedApi::describe)
                  .collect(joining(", ", "<", ">"));
    };
  }

  private static String describe(TypeArg argument) {
    if (!(argument instanceof TypeArg.Bounded bounded)) {
      return "?";
    }
    String bound = describe(bounded.boundType());
    return switch (bounded.wildcardIndicator()) {
      case NONE -> bound;
      case EXTENDS -> "? extends " + bound;
      case SUPER -> "? super " + bound;
    };
  }

  private static String name(String internalName) {
    return internalName
        .replaceFirst("^(dev/winnow/|java/(lang|util)/(?=[A-Z]))", "")
        .replace('/', '.');
  }

  private static boolean has(int flags, int anyOf) {
    return (flags & anyOf) != 0;
  }
}
