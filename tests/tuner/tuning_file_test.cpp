#include "codegen/tuner/files.h"
#include "codegen/tuner/nests/store.h"
#include "codegen/tuner/process.h"

#include <deque>
#include <gmock/gmock.h>

namespace mdh::tuner {
namespace {

using namespace codegen;
using testing::HasSubstr;

TuningEntry entryFor(std::int64_t size, std::int64_t registers = 4, double cost = 0.5) {
  return {{"0123456789abcdef",
           {Api::OpenCl, true, 16, "A \"GPU\"", 20, 49152, 256},
           {{"i", size}},
           Configuration{{"REG_I", registers}, {"LOOPS", "i j"}}},
          "sum\n\xff",
          "a b.c:3",
          1.0,
          cost};
}

class TuningFileTest : public testing::Test {
protected:
  /// The error for a sound file in which one piece of text is replaced.
  std::string errorWith(const std::string& before, const std::string& after) const {
    std::string text = printTuningFile({entryFor(10)});
    replaceFile(file, text.replace(text.find(before), before.size(), after));
    try {
      readEntries(file);
      return "";
    } catch (const std::runtime_error& error) {
      return error.what() + file.string().size();
    }
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "app.json";
};

TEST_F(TuningFileTest, KeepsAllThatItHolds) {
  TuningEntry theDefault = entryFor(20);
  theDefault.tuning.configuration.reset();
  theDefault.tuning.device.model.clear();
  theDefault.note = "mine";
  const std::string text = printTuningFile({entryFor(10), theDefault});
  const TuningFile parsed = parseTuningFile("\xef\xbb\xbf" + text);
  ASSERT_EQ(parsed.entries.size(), 2);
  EXPECT_EQ(parsed.entries[1].tuning.configuration, entryFor(10).tuning.configuration);
  EXPECT_EQ(printTuningFile(parsed.entries), text);
}

TEST_F(TuningFileTest, ErrorsNameTheLineAndTheCure) {
  EXPECT_THAT(errorWith("\"version\": 1", "\"version\": 2"), HasSubstr(":3:3: this file has version 2"));
  EXPECT_THAT(errorWith("mdh-tuning", "other"), HasSubstr(":1:1: this is no tuning file"));
  EXPECT_THAT(errorWith("\"gpu\": true,", "\"gpu\": true"), HasSubstr(":13:22: this is not JSON"));
  EXPECT_THAT(errorWith("\"gpu\": true", "\"gpu\": 1"), HasSubstr(":12:9: \"gpu\" must be true or false"));
  EXPECT_THAT(errorWith("\"i\": 10", "\"i\": -1"), HasSubstr(":19:9: \"i\" must be a whole number from 0"));
  EXPECT_THAT(errorWith("\"i\": 10", "\"i\": 1e999"), HasSubstr(":19:"));
  EXPECT_THAT(errorWith("\"i\": 10", "\"i\": 10, \"i\": 11"), HasSubstr(":19:18: \"i\" is given twice"));
  EXPECT_THAT(errorWith("\"REG_I\": 4", "\"REG_I\": 4.5"), HasSubstr(":23:9: \"REG_I\" must be"));
  EXPECT_THAT(errorWith("\"cost\"", "\"costs\""), HasSubstr(":26:7: unknown key \"costs\""));
  EXPECT_THAT(errorWith("\"workers\": 20,", ""), HasSubstr(":9:7: \"workers\" is missing"));
  EXPECT_THAT(errorWith("10", std::string(100'000, '[')), HasSubstr("nested deeper"));
}

TEST_F(TuningFileTest, EveryBeginningOfAFileIsRefused) {
  const std::string text = printTuningFile({entryFor(10)});
  for (std::size_t length = 0; length + 1 < text.size(); length += 3)
    EXPECT_LE(parseTuningFile(text.substr(0, length)).fault.value().offset, length);
}

TEST(Selection, TakesTheNearestEntryForTheModelOrForAny) {
  TuningEntry anyModel = entryFor(12), otherModel = entryFor(10);
  anyModel.tuning.device.model.clear();
  otherModel.tuning.device.model = "another";
  const std::vector entries{entryFor(20), anyModel, otherModel};
  EXPECT_EQ(selectedFor(entryFor(10).tuning, entries).value().sizes.at("i"), 12);
  EXPECT_EQ(selectedFor(entryFor(40).tuning, entries).value().sizes.at("i"), 20);
  EXPECT_FALSE(selectedFor(entryFor(41).tuning, entries));
}

TEST_F(TuningFileTest, TunersThatWriteAtOnceLoseNothing) {
  constexpr std::int64_t tuners = 4, entriesOfEach = 10;
  std::deque<Child> children;
  for (std::int64_t tuner = 0; tuner < tuners; ++tuner)
    children.emplace_back([&](int) {
      for (std::int64_t entry = 0; entry < entriesOfEach; ++entry)
        storeEntry(file, entryFor(tuner * entriesOfEach + entry), std::nullopt);
      return 0;
    });
  for (Child& child : children)
    EXPECT_EQ(child.wait(), "") << child.messages();
  EXPECT_EQ(readEntries(file).size(), tuners * entriesOfEach);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(TuningFileTest, OfTwoTunersForOneKeyTheLargerGainStays) {
  const auto stored = [&] { return readEntries(file).at(0); };
  TuningEntry first = entryFor(10, 2, 0.5);
  first.note = "mine";
  storeEntry(file, first, std::nullopt);
  storeEntry(file, entryFor(10, 3, 0.6), std::nullopt);
  EXPECT_EQ(stored().cost, 0.5);
  storeEntry(file, entryFor(10, 4, 0.4), std::nullopt);
  EXPECT_EQ(stored().cost, 0.4);
  storeEntry(file, entryFor(10, 5, 0.9), stored().tuning.configuration); // It has beaten that one in a contest.
  EXPECT_EQ(stored().cost, 0.9);
  EXPECT_EQ(stored().note, "mine");
}

} // namespace
} // namespace mdh::tuner
