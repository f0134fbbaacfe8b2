#include "scanner/lexer.hpp"

#include <gmock/gmock.h>

namespace hotkern::scanner {
namespace {

using testing::ElementsAre;

std::vector<std::string_view> lexed(Lexer lexer) {
    std::vector<std::string_view> texts;
    while (const Lexeme token = lexer.next())
        texts.push_back(token.text);
    return texts;
}

TEST(Lexer, KeepsLiteralsAndNumbersWhole) {
    EXPECT_THAT(lexed(Lexer("1'000 .5e+3f '\\'' \"a\\\"//\" R\"x(\")\n)x\" \"b\\\nc\" a>>b::c")),
                ElementsAre("1'000", ".5e+3f", "'\\''", "\"a\\\"//\"", "R\"x(\")\n)x\"", "\"b\\\nc\"", "a", ">>", "b",
                            ":", ":", "c"));
}

TEST(Lexer, SkipsCommentsAndSplices) {
    EXPECT_THAT(lexed(Lexer("a /* b */ \\\n c // d \\\n e\nf /* g")), ElementsAre("a", "c", "f"));
    EXPECT_THAT(lexed(Lexer("\"open\nnext /*/")), ElementsAre("\"open", "next"));
}

TEST(Lexer, GivesADirectiveWholeOrInTokens) {
    Lexer lexer("#define A(x) \\\n x##1 /* a\nb */ 2\n%:undef A\nint");
    const Lexeme first = lexer.next();
    EXPECT_EQ(first.kind, TokenKind::directive);
    EXPECT_THAT(lexed(Lexer::inside(first)), ElementsAre("define", "A", "(", "x", ")", "x", "##", "1", "2"));
    EXPECT_THAT(lexed(Lexer::inside(lexer.next())), ElementsAre("undef", "A"));
    EXPECT_EQ(lexer.next().kind, TokenKind::name);
}

} // namespace
} // namespace hotkern::scanner
