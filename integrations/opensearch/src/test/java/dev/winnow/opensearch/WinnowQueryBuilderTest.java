package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.opensearch.common.io.stream.BytesStreamOutput;
import org.opensearch.common.settings.Settings;
import org.opensearch.common.xcontent.json.JsonXContent;
import org.opensearch.core.common.io.stream.NamedWriteableAwareStreamInput;
import org.opensearch.core.common.io.stream.NamedWriteableRegistry;
import org.opensearch.core.xcontent.DeprecationHandler;
import org.opensearch.core.xcontent.NamedXContentRegistry;
import org.opensearch.index.query.AbstractQueryBuilder;
import org.opensearch.index.query.QueryBuilder;
import org.opensearch.index.query.QueryBuilders;
import org.opensearch.search.SearchModule;

final class WinnowQueryBuilderTest {
  private static final SearchModule MODULE =
      new SearchModule(Settings.EMPTY, List.of(new WinnowPlugin(Settings.EMPTY)));

  private static QueryBuilder parse(String json) throws IOException {
    try (var parser =
        JsonXContent.jsonXContent.createParser(
            new NamedXContentRegistry(MODULE.getNamedXContents()),
            DeprecationHandler.THROW_UNSUPPORTED_OPERATION,
            json.replace('\'', '"'))) {
      return AbstractQueryBuilder.parseInnerQueryBuilder(parser);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"'oversample':2.5,'ef':40", "'recall':0.9"})
  void everyParameterSurvivesTheWireAndPrinting(String depth) throws IOException {
    String json =
        """
        {'winnow':{'field':'v','vector':[0.1,-2.0],'k':3,%s,'boost':2.0,
          'prefetch':'never','filter':{'match_all':{'boost':1.0}},'_name':'near'}}
        """
            .formatted(depth);
    QueryBuilder query = parse(json);
    assertThat(Api.json(query.toString())).isEqualTo(Api.json(json));

    var out = new BytesStreamOutput();
    out.writeNamedWriteable(query);
    var registry = new NamedWriteableRegistry(MODULE.getNamedWriteables());
    try (var in = new NamedWriteableAwareStreamInput(out.bytes().streamInput(), registry)) {
      assertThat(in.readNamedWriteable(QueryBuilder.class))
          .isEqualTo(query)
          .hasSameHashCodeAs(query)
          .isNotEqualTo(parse(json.replace("0.1", "0.2")));
    }
  }

  @Test
  void filtersPushedDownJoinItsOwn() throws IOException {
    String json = "{'winnow':{'field':'v','vector':[1],'boost':2%s}}";
    QueryBuilder once = parse(json.formatted("")).filter(QueryBuilders.existsQuery("a"));

    assertThat(once).isEqualTo(parse(json.formatted(",'filter':{'exists':{'field':'a'}}")));
    assertThat(once.filter(QueryBuilders.existsQuery("b")))
        .isEqualTo(
            parse(
                json.formatted(
                    ",'filter':{'bool':{'filter':[{'exists':{'field':'a'}},{'exists':{'field':'b'}}]}}")));
  }
}
