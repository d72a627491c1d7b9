package dev.winnow.indexing.text;

import static dev.winnow.indexing.text.TextAnalyzer.UNICODE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.OffsetAttribute;
import org.apache.lucene.index.IndexWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextAnalyzerTest {
  /** A library upgrade that changes one of these would hide stored records from searches. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          STANDARD   | Café getUserName ERR-1042 上海 | café getusername err 1042 上 海
          UNICODE    | Café ﬁnal ＡＢ１ Straße İzmir Łódź | cafe final ab1 strasse izmir lodz
          UNICODE    | self.user_name             | self.user_name self user_name user name
          UNICODE    | HTTPServer URLs utf8Name   | httpserver http server urls utf8name utf8 name
          UNICODE    | file2.txt v1.2.3 3.14 ZX90 | file2.txt file2 txt v1.2.3 3.14 zx90
          UNICODE    | __init__ l’été a--b        | __init__ init l'ete ete a b
          UNICODE    | ERR-1042가 5-上海           | err-1042 err 1042 가 5 上 上海 海
          UNICODE    | ﾊﾞｽ ACME™                  | バ バス ス acme tm
          UNICODE    | ภาษาไทย हिन्दी мой ёж ٣٤      | ภาษา ไทย हिन्दी мой еж 34
          ENGLISH    | Running getUsers           | run getus get user
          PORTUGUESE | informações                | informaco inform
          """)
  void theTermsArePinned(TextAnalyzer analyzer, String text, String expected) throws IOException {
    assertThat(String.join(" ", terms(analyzer, 1, text))).isEqualTo(expected);
    assertThat(String.join(" ", terms(analyzer, text))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          UNICODE | C++, C# and (.NET)    | c c and net         | c++ c# and .net net
          ENGLISH | C/C++17 F#. C#.NET    | c c 17 f c net      | c c++ 17 f# c# .net net
          UNICODE | Objective-C++ count++ | objective-c objective c count | objective-c++ objective-c objective c++ count++ count
          UNICODE | a+b page#2 5+ so...no | a b page 2 5 so no  | a b page 2 5+ 5 so no
          UNICODE | 用C#写                 | 用 c 写              | 用 c# 写
          """)
  void symbolsBelongToWordsFromVersionTwo(
      TextAnalyzer analyzer, String text, String first, String second) throws IOException {
    assertThat(String.join(" ", terms(analyzer, 1, text))).isEqualTo(first);
    assertThat(String.join(" ", terms(analyzer, 2, text))).isEqualTo(second);
  }

  /** A text that Lucene refused would already be in the log, and would fail every replay. */
  @Test
  void everyAnalyzerGivesTermsThatLuceneTakes() throws IOException {
    List<String> pieces =
        List.of(
            "a", "B", "7", "-", ".", "_", "'", ":", " ", "é", "\u0301", "\u0000", "\u00ad", "ﷺ",
            "ß", "上", "𠮷", "ｶ", "ﾞ", "ー", "한", "ᄒ", "น้ำ", "ខ្មែរ", "👍", "\u200d", "\ufe0f", "ـ",
            "ΐ", "ς", "+", "#");
    Random random = new Random(5);
    for (TextAnalyzer analyzer : TextAnalyzer.values()) {
      for (int round = 0; round < (analyzer == UNICODE ? 2_000 : 50); round++) {
        StringBuilder text = new StringBuilder();
        for (int i = random.nextInt(20); i > 0; i--) {
          text.repeat(pieces.get(random.nextInt(pieces.size())), random.nextInt(99) == 0 ? 300 : 1);
        }
        terms(analyzer, text.toString());
      }
    }
  }

  @Test
  void longRunsGiveTermsInProportion() throws IOException {
    for (String piece : List.of("a-", "aB", "a_b.c-", "カ", "ก", "한")) {
      String text = piece.repeat(20_000 / piece.length());
      int characters = terms(UNICODE, text).stream().mapToInt(String::length).sum();
      assertThat(characters).as(piece).isBetween(text.length() / 2, 5 * text.length());
    }
    assertThat(Folding.normalize("x" + "\u0301\u0323".repeat(20_000))).hasSize(31);
  }

  private static List<String> terms(TextAnalyzer analyzer, String text) throws IOException {
    return terms(analyzer, TextAnalyzer.VERSION, text);
  }

  private static List<String> terms(TextAnalyzer analyzer, int version, String text)
      throws IOException {
    List<String> terms = new ArrayList<>();
    try (TokenStream tokens = analyzer.forIndexing(version).tokenStream("text", text)) {
      CharTermAttribute term = tokens.addAttribute(CharTermAttribute.class);
      OffsetAttribute offsets = tokens.addAttribute(OffsetAttribute.class);
      tokens.reset();
      for (int start = 0; tokens.incrementToken(); start = offsets.startOffset()) {
        terms.add(term.toString());
        if (offsets.startOffset() < start
            || terms.getLast().getBytes(UTF_8).length > IndexWriter.MAX_TERM_LENGTH) {
          throw new AssertionError("Lucene would refuse term " + terms.size() + " of " + text);
        }
      }
      tokens.end();
    }
    return terms;
  }
}
