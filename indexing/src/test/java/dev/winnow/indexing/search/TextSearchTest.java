package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.text.QueryWord;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a search for some words finds, in many languages and among identifiers. */
class TextSearchTest {
  @TempDir static Path root;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          UNICODE    | cafe         | un Café noir           | cafeteria
          UNICODE    | café         | cafe\u0301 au lait     | caffe
          UNICODE    | CAFE\u0301   | a cafe                 | cafes
          UNICODE    | office       | the oﬃce               | off ice
          UNICODE    | abc123       | ＡＢＣ１２３               | abc124
          UNICODE    | strasse      | Straße                 | Strauß
          UNICODE    | istanbul     | İSTANBUL               | Ankara
          UNICODE    | οδος         | ΟΔΌΣ                   | οδόντες
          UNICODE    | tieng viet   | Tiếng Việt             | tien
          UNICODE    | محمد         | مُحَمَّد                   | محمود
          UNICODE    | שלום         | שָׁלוֹם                   | שלם
          UNICODE    | john's       | John’s book            | it's
          UNICODE    | ete          | l'été                  | l'hiver
          UNICODE    | データベース    | ベクトルデータベース        | スーパー
          UNICODE    | データ        | ﾃﾞｰﾀ                    | ターミナル
          UNICODE    | バス          | バスに乗る               | パスを出す
          UNICODE    | 猫           | 我的猫很可爱             | 我的狗
          UNICODE    | 吉野家        | 𠮷野家で                | 松屋
          UNICODE    | 도서관        | 도서관에서 공부한다        | 도시에서
          UNICODE    | 책           | 책을 읽다               | 학교
          UNICODE    | api          | API를 호출              | 호출
          UNICODE    | น้ำ           | ฉันดื่มน้ำทุกวัน            | ฉันกินข้าว
          UNICODE    | ข้าว          | ฉันกินข้าว                | อ่านข่าว
          UNICODE    | user         | call getUserName()     | username
          UNICODE    | getusername  | call getUserName()     | get user name
          UNICODE    | name         | user_name              | surname
          UNICODE    | yaml         | conf/settings.yaml     | settings.json
          UNICODE    | 1042         | got ERR-1042.          | ERR-10420
          UNICODE    | ZX9041       | pump zx9041-b          | pump ZX9042
          UNICODE    | run          | run                    | running
          ENGLISH    | runs         | running                | rung
          ENGLISH    | cafe         | two Cafés              | caff
          ENGLISH    | 도서관        | 도서관에서               | 도시
          ENGLISH    | users        | getUserName            | useful
          GERMAN     | Haus         | die Häuser             | Haut
          FRENCH     | mangé        | elles sont mangées     | mangue
          FRENCH     | generalites  | généralités            | gêne
          SPANISH    | cancion      | las canciones          | cancha
          PORTUGUESE | informação   | as informações         | forma
          RUSSIAN    | книга        | много книгами          | князь
          UNICODE    | C++          | a C++ developer        | Vitamin C
          ENGLISH    | C#           | a C# developer         | C or C++
          STANDARD   | café         | Café                   | cafe
          """)
  void findsOneTextAndNotTheOther(TextAnalyzer analyzer, String query, String found, String other)
      throws IOException {
    assertThat(search(analyzer, query, other, found)).containsExactly(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          上海           | 我住在上海。          | 海上
          getUserName   | this.getUserName() | get user name get user name
          getUserName   | getUserName        | getUserNameOrId
          user_name     | self.user_name     | userName user name
          settings.yaml | /etc/settings.yaml | yaml settings
          .NET          | on .NET 8          | net net
          ERR-1042      | ERR-1042.log       | ERR 1042 ERR-1043
          """)
  void theWholeComesFirstEvenInALongTextAndThePartsFollow(String query, String whole, String parts)
      throws IOException {
    String[] texts = {parts, "other words", whole + " and more".repeat(500)};
    assertThat(search(TextAnalyzer.UNICODE, query, texts)).containsExactly(2, 0);
    assertThat(search(TextAnalyzer.ENGLISH, query, texts)).containsExactly(2, 0);
  }

  @Test
  void partsDoNotCountAgainstTheLimitOnWords() throws IOException {
    assertThat(search(TextAnalyzer.UNICODE, compounds(1_024), "x", "a1023-b1023"))
        .containsExactly(1);
    assertThat(search(TextAnalyzer.UNICODE, compounds(600), "x", "b0")).containsExactly(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> search(TextAnalyzer.UNICODE, compounds(1_025), "x"))
        .withMessageContaining("more than 1024 different words");
  }

  @Test
  void aVeryLongTextKeepsAllItsWordsWhole() throws IOException {
    String text = "café ".repeat(20_000) + "𠮷".repeat(20_000) + " end";
    List<QueryWord> words = QueryWord.in(text, TextAnalyzer.UNICODE, TextAnalyzer.VERSION, 3);
    assertThat(words).extracting(QueryWord::term).containsExactly("cafe", "𠮷𠮷", "end");
    assertThat(words.getFirst().count()).isEqualTo(20_000);
  }

  private static String compounds(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "a" + i + "-b" + i)
        .collect(Collectors.joining(" "));
  }

  /** The positions of the texts that are found, best first. */
  private static List<Integer> search(TextAnalyzer analyzer, String query, String... texts)
      throws IOException {
    CollectionSpec settings = new CollectionSpec(2, Metric.COSINE, 1, analyzer);
    try (var index = new SearchFixture(Files.createTempDirectory(root, "index"), settings)) {
      for (int i = 0; i < texts.length; i++) {
        index.put("" + i, new float[] {1, 0}, texts[i], null);
      }
      index.flush();
      return index.ids(SearchSpec.builder().text(query)).stream().map(Integer::valueOf).toList();
    }
  }
}
