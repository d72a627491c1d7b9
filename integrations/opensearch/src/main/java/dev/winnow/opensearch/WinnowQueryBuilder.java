package dev.winnow.opensearch;

import java.io.IOException;
import java.nio.FloatBuffer;
import java.util.Objects;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.MatchNoDocsQuery;
import org.apache.lucene.search.Query;
import org.jspecify.annotations.Nullable;
import org.opensearch.core.common.ParsingException;
import org.opensearch.core.common.io.stream.StreamInput;
import org.opensearch.core.common.io.stream.StreamOutput;
import org.opensearch.core.xcontent.XContentBuilder;
import org.opensearch.core.xcontent.XContentParser;
import org.opensearch.core.xcontent.XContentParser.Token;
import org.opensearch.index.mapper.MappedFieldType;
import org.opensearch.index.query.AbstractQueryBuilder;
import org.opensearch.index.query.BoolQueryBuilder;
import org.opensearch.index.query.QueryBuilder;
import org.opensearch.index.query.QueryBuilderVisitor;
import org.opensearch.index.query.QueryCoordinatorContext;
import org.opensearch.index.query.QueryRewriteContext;
import org.opensearch.index.query.QueryShardContext;

/** The {@code winnow} query: in each shard, the k nearest documents that pass its filter. */
final class WinnowQueryBuilder extends AbstractQueryBuilder<WinnowQueryBuilder> {
  static final String NAME = "winnow";

  private final VectorSearch search;
  private final @Nullable QueryBuilder filter;
  private final NodeSearch node;
  private final MappingCheck mappings;

  private WinnowQueryBuilder(
      VectorSearch search, @Nullable QueryBuilder filter, NodeSearch node, MappingCheck mappings) {
    this.search = search;
    this.filter = filter;
    this.node = node;
    this.mappings = mappings;
  }

  WinnowQueryBuilder(StreamInput in, NodeSearch node, MappingCheck mappings) throws IOException {
    super(in);
    this.search = VectorSearch.readFrom(in);
    this.filter = in.readOptionalNamedWriteable(QueryBuilder.class);
    this.node = node;
    this.mappings = mappings;
  }

  static WinnowQueryBuilder parse(XContentParser parser, NodeSearch node, MappingCheck mappings)
      throws IOException {
    String field = null;
    float[] vector = null;
    int k = VectorSearch.DEFAULT_K;
    Double recall = null;
    Double oversample = null;
    Integer ef = null;
    String prefetch = "adaptive";
    QueryBuilder filter = null;
    float boost = DEFAULT_BOOST;
    String queryName = null;
    try {
      while (parser.nextToken() != Token.END_OBJECT) {
        String name = parser.currentName();
        parser.nextToken();
        switch (name) {
          case "field" -> field = expect(parser, Token.VALUE_STRING, "a string").text();
          case "vector" -> vector = VectorShape.parseVector(parser);
          case "k" -> k = integer(parser, VectorSearch.MAX_K);
          case "recall" -> recall = number(parser);
          case "oversample" -> oversample = number(parser);
          case "ef" -> ef = integer(parser, VectorSearch.MAX_CANDIDATES);
          case "prefetch" -> prefetch = expect(parser, Token.VALUE_STRING, "a string").text();
          case "filter" ->
              filter = parseInnerQueryBuilder(expect(parser, Token.START_OBJECT, "one query"));
          case "boost" -> boost = (float) number(parser);
          case "_name" -> queryName = expect(parser, Token.VALUE_STRING, "a string").text();
          default ->
              throw new IllegalArgumentException(
                  "unknown parameter [%s]; it takes field, vector, k, recall, oversample, ef, filter and prefetch"
                      .formatted(name));
        }
      }
      if (field == null || vector == null) {
        throw new IllegalArgumentException("[field] and [vector] are required");
      }
      var search =
          new VectorSearch(field, FloatBuffer.wrap(vector), k, recall, oversample, ef, prefetch);
      return new WinnowQueryBuilder(search, filter, node, mappings)
          .boost(boost)
          .queryName(queryName);
    } catch (IllegalArgumentException e) {
      throw new ParsingException(parser.getTokenLocation(), "[winnow] query: {}", e.getMessage());
    }
  }

  private static XContentParser expect(XContentParser parser, Token token, String what)
      throws IOException {
    if (parser.currentToken() != token) {
      throw new IllegalArgumentException("[" + parser.currentName() + "] must be " + what);
    }
    return parser;
  }

  private static double number(XContentParser parser) throws IOException {
    return expect(parser, Token.VALUE_NUMBER, "a number").doubleValue();
  }

  private static int integer(XContentParser parser, int max) throws IOException {
    String range = "an integer from 1 to " + max;
    double value = expect(parser, Token.VALUE_NUMBER, range).doubleValue();
    if (value < 1 || value > max || value != Math.rint(value)) {
      throw new IllegalArgumentException(
          "[" + parser.currentName() + "] must be " + range + ", not " + parser.text());
    }
    return (int) value;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A query with nothing to rewrite returns itself.
  protected QueryBuilder doRewrite(QueryRewriteContext context) throws IOException {
    QueryCoordinatorContext coordinator = context.convertToCoordinatorContext();
    if (coordinator != null) {
      mappings.check(search, coordinator.getSearchRequest());
    }
    QueryBuilder rewritten = filter == null ? null : filter.rewrite(context);
    return rewritten == filter ? this : withFilter(rewritten);
  }

  /** A filter pushed down by an enclosing query applies during the search, and so costs no hits. */
  @Override
  public QueryBuilder filter(@Nullable QueryBuilder added) {
    if (added == null) {
      return this;
    }
    return withFilter(filter == null ? added : new BoolQueryBuilder().filter(filter).filter(added));
  }

  private WinnowQueryBuilder withFilter(@Nullable QueryBuilder other) {
    return new WinnowQueryBuilder(search, other, node, mappings).boost(boost).queryName(queryName);
  }

  @Override
  protected Query doToQuery(QueryShardContext context) throws IOException {
    MappedFieldType mapped = context.fieldMapper(search.field());
    if (mapped == null) {
      return new MatchNoDocsQuery("unmapped field [" + search.field() + "]");
    }
    // Not every request comes by way of MappingCheck: _explain and other clusters' do not.
    VectorFieldType field = VectorFieldType.from(mapped);
    if (field == null) {
      throw search.wrongType(context.index().getName(), mapped.typeName());
    }
    search.check(context.index().getName(), field.shape());
    return node.query(field, search, filter == null ? null : filter.toQuery(context));
  }

  @Override
  public void visit(QueryBuilderVisitor visitor) {
    visitor.accept(this);
    if (filter != null) {
      filter.visit(visitor.getChildVisitor(BooleanClause.Occur.FILTER));
    }
  }

  @Override
  protected void doWriteTo(StreamOutput out) throws IOException {
    search.writeTo(out);
    out.writeOptionalNamedWriteable(filter);
  }

  @Override
  protected void doXContent(XContentBuilder out, Params params) throws IOException {
    out.startObject(NAME);
    search.writeTo(out);
    if (filter != null) {
      out.field("filter", filter, params);
    }
    printBoostAndQueryName(out);
    out.endObject();
  }

  @Override
  public String getWriteableName() {
    return NAME;
  }

  @Override
  protected boolean doEquals(WinnowQueryBuilder other) {
    return search.equals(other.search) && Objects.equals(filter, other.filter);
  }

  @Override
  protected int doHashCode() {
    return Objects.hash(search, filter);
  }
}
