package dev.winnow.opensearch;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.KnnVectorValues;
import org.apache.lucene.index.LeafReader;
import org.opensearch.common.settings.Settings;
import org.opensearch.core.xcontent.XContentBuilder;
import org.opensearch.core.xcontent.XContentParser;
import org.opensearch.index.mapper.Mapper;
import org.opensearch.index.mapper.MapperParsingException;
import org.opensearch.index.mapper.ParametrizedFieldMapper;
import org.opensearch.index.mapper.ParseContext;

/**
 * Turns the mapping of a {@code winnow_vector} into a field type, and a document's value into a
 * Lucene field. It refuses whatever the index writer might, since a failure there fails the shard.
 */
final class VectorFieldMapper extends ParametrizedFieldMapper {
  private static final Set<String> PARAMETERS =
      Set.of("type", "dimensions", "metric", "bits", "meta");

  private final VectorShape shape;

  private VectorFieldMapper(String simpleName, VectorFieldType type) {
    super(simpleName, type, MultiFields.empty(), CopyTo.empty());
    this.shape = type.shape();
  }

  /** The field type's {@link Mapper.TypeParser}. */
  static Mapper.Builder<?> parseMapping(
      String name, Map<String, Object> mapping, Mapper.TypeParser.ParserContext context) {
    try {
      checkIndex(context.mapperService().getIndexSettings().getIndexMetadata().getSettings());
      if (context.isWithinMultiField()) {
        throw new IllegalArgumentException("it cannot be a multi-field");
      }
      for (String parameter : mapping.keySet()) {
        if (!PARAMETERS.contains(parameter)) {
          throw new IllegalArgumentException(
              "unknown parameter [" + parameter + "]; it takes dimensions, metric, bits and meta");
        }
      }
      var builder = new MapperBuilder(name, VectorShape.of(mapping));
      builder.parse(name, context, mapping);
      return builder;
    } catch (IllegalArgumentException e) {
      throw refusal(name, e);
    }
  }

  /** Refuses an index whose shards would store the vectors in some other format. */
  static void checkIndex(Settings index) {
    if (!WinnowCodec.isChosen(index)) {
      throw new IllegalArgumentException("the index needs the setting [index.codec: winnow]");
    }
    if (index.getAsBoolean("index.knn", false)) {
      throw new IllegalArgumentException(
          "[index.knn] must be false, as it hands the index's vectors to the k-NN plugin");
    }
    if (isPluggableDataFormatEnabled(index)) {
      throw new IllegalArgumentException("the index must not use a pluggable data format");
    }
  }

  private static MapperParsingException refusal(String field, IllegalArgumentException cause) {
    return new MapperParsingException(
        VectorFieldType.NAME + " field [" + field + "]: " + cause.getMessage());
  }

  @Override
  protected String contentType() {
    return VectorFieldType.NAME;
  }

  @Override
  public boolean parsesArrayValue() {
    return true;
  }

  /**
   * The inherited method buries the reason under a preview of the value, and under {@code
   * ignore_malformed} would keep a document that no search can find.
   */
  @Override
  public void parse(ParseContext context) throws IOException {
    try {
      parseCreateField(context);
    } catch (IllegalArgumentException e) {
      throw refusal(name(), e);
    }
  }

  @Override
  protected void parseCreateField(ParseContext context) throws IOException {
    if (context.parser().currentToken() == XContentParser.Token.VALUE_NULL) {
      return;
    }
    float[] vector = VectorShape.parseVector(context.parser());
    shape.check(vector);
    if (context.doc().getByKey(name()) != null) {
      throw new IllegalArgumentException(
          "a document holds one vector for each field; map the enclosing array as [nested]");
    }
    context
        .doc()
        .addWithKey(name(), new KnnFloatVectorField(name(), vector, shape.metric().similarity()));
  }

  /** It always can: the format keeps each vector bit for bit. */
  @Override
  public void canDeriveSource() {}

  @Override
  public void deriveSource(XContentBuilder source, LeafReader leaf, int doc) throws IOException {
    FloatVectorValues vectors = leaf.getFloatVectorValues(name());
    if (vectors == null) {
      return;
    }
    KnnVectorValues.DocIndexIterator docs = vectors.iterator();
    if (docs.advance(doc) == doc) {
      source.startArray(simpleName());
      for (float value : vectors.vectorValue(docs.index())) {
        source.value(value);
      }
      source.endArray();
    }
  }

  @Override
  public Builder getMergeBuilder() {
    return new MapperBuilder(simpleName(), shape).init(this);
  }

  /** Its parameters print the mapping and refuse changes to it. {@link VectorShape} reads them. */
  private static final class MapperBuilder extends Builder {
    private final VectorShape shape;
    private final Parameter<Map<String, String>> meta = Parameter.metaParam();
    private final List<Parameter<?>> parameters;

    MapperBuilder(String name, VectorShape shape) {
      super(name);
      this.shape = shape;
      this.parameters =
          List.of(
              fixed("dimensions", shape, VectorShape::dimensions),
              fixed("metric", shape, VectorShape::metricName),
              // A mapping that is put again without bits leaves them as they are.
              fixed("bits", shape, other -> other.bitsGiven() ? other.bits() : shape.bits()),
              meta);
    }

    private static <T> Parameter<T> fixed(
        String name, VectorShape shape, Function<VectorShape, T> part) {
      T value = part.apply(shape);
      return new Parameter<>(
              name,
              /* updateable= */ false,
              () -> value,
              (_, _, _) -> value,
              mapper -> part.apply(((VectorFieldMapper) mapper).shape))
          .alwaysSerialize();
    }

    @Override
    protected List<Parameter<?>> getParameters() {
      return parameters;
    }

    @Override
    public VectorFieldMapper build(BuilderContext context) {
      return new VectorFieldMapper(
          name(), new VectorFieldType(buildFullName(context), shape, meta.getValue()));
    }
  }
}
