#include "codegen/print/names.h"
#include "codegen/print/text.h"

#include <gtest/gtest.h>

namespace mdh::codegen {
namespace {

TEST(Names, KeepsWhatEveryLanguageAllows) {
  Names names;
  for (const char* name : {"A", "lda", "row_sum", "N1", "index", "M_local"})
    EXPECT_EQ(names.fresh(name), name);
}

TEST(Names, AvoidsKeywordsTypesAndMacros) {
  Names names;
  for (const std::string name : {"kernel", "class", "float4", "intv", "threadIdx", "NAN", "M_PI", "expf", "mdh_min"})
    EXPECT_EQ(names.fresh(name), name + "_v");
}

TEST(Names, AreUniqueWhileVisible) {
  Names names;
  EXPECT_EQ(names.fresh("i"), "i");
  names.enterScope();
  EXPECT_EQ(names.fresh("i"), "i_2");
  names.leaveScope();
  EXPECT_EQ(names.fresh("i"), "i_2");
}

TEST(Text, MakesIdentifiersFromAnyBytes) {
  EXPECT_EQ(identifierFrom("gr\xc3\xb6"), "grc3b6");
  EXPECT_EQ(identifierFrom("body.x"), "body_x");
  EXPECT_EQ(identifierFrom("__asm"), "u_asm");
  EXPECT_EQ(identifierFrom(""), "u");
}

TEST(Text, EscapesStrings) {
  EXPECT_EQ(stringLiteral("a\"\\\n\x01"
                          "7?\?/"),
            R"("a\"\\\n\0017?\?/")");
}

TEST(Text, CommentsStayOnTheirLine) {
  Text text;
  text.comment("a\nint x; ?\?/ \\");
  EXPECT_EQ(text.str(), "// a_int x; _?/ _\n");
}

TEST(Text, NeverBreaksInsideAString) {
  std::string words;
  for (int word = 0; word < 40; ++word)
    words += "a, b; ";
  Text text;
  text.line("return " + stringLiteral(words) + ';');
  EXPECT_NE(text.str().find(words), std::string::npos);
}

} // namespace
} // namespace mdh::codegen
