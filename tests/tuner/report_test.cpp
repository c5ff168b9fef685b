#include "codegen/tuner/files.h"
#include "codegen/tuner/process.h"
#include "codegen/tuner/report/axis.h"
#include "codegen/tuner/report/html.h"
#include "codegen/tuner/report/log.h"
#include "codegen/tuner/report/progress.h"
#include "codegen/tuner/report/t4.h"
#include "codegen/tuner/report/table.h"
#include "codegen/tuner/report/text.h"
#include "runtime/support.h"

#include <fcntl.h>
#include <fstream>
#include <gmock/gmock.h>
#include <pty.h>
#include <sys/stat.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Words = std::vector<std::string>;

constexpr const char* samplePath = MDH_TEST_INPUTS "/log-version-1.jsonl";

std::string contentsOf(const fs::path& path) { return readFile(path, 1 << 20); }

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at)
    ++count;
  return count;
}

Trial measured(double cost, double elapsedSeconds = 0, const std::string& technique = "random") {
  return {.configuration = {{"TILE", 8}}, .cost = cost, .technique = technique, .elapsedSeconds = elapsedSeconds};
}

Summary gemm() {
  return {.identity = {"key", "gemm", "gemm.c:12", "i=16", "cpu"},
          .calls = 3,
          .share = 0.8,
          .trials = {measured(2e-3, 1, "start"),
                     {.configuration = {{"TILE", 3}}, .outcome = Outcome::Crashed, .problem = "SIGSEGV"},
                     measured(5e-4, 2, "pattern"),
                     measured(1e-3, 3)},
          .defaultCost = 2e-3,
          .winner = codegen::Configuration{{"ORDER", "i j"}, {"TILE", 8}},
          .winnerCost = 5e-4,
          .isDecided = true};
}

TEST(ReportText, GivesCostsASensibleUnit) {
  EXPECT_EQ(formatCost(1.25e-3, true), "1.25 ms");
  EXPECT_EQ(formatCost(8e-5, true), "80.0 us");
  EXPECT_EQ(formatCost(0.99996, true), "1.00 s");
  EXPECT_EQ(formatCost(4321, true), "4321 s");
  EXPECT_EQ(formatCost(-0.0, false), "0");
  EXPECT_EQ(formatCost(-2.5, false), "-2.5");
  EXPECT_EQ(formatCost(123456789, false), "123456789");
}

TEST(ReportText, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("größe\x1B[2J\n\xC2\x9B"), R"(größe\x1B[2J\x0A\xC2\x9B)");
  EXPECT_EQ(validUtf8("\n\xFF\xC0\x80\xED\xA0\x80\xE2\x82"), "\n"
                                                             R"(\xFF\xC0\x80\xED\xA0\x80\xE2\x82)");
  EXPECT_EQ(widthOf("ö行列"), 5);
  EXPECT_EQ(cutTo("行列行列", 6), "行...");
}

class TuningLog : public testing::Test {
protected:
  void write(const std::string& contents) const { std::ofstream(path_) << contents; }

  static std::string refusalOf(const fs::path& path) {
    try {
      const Log log(path);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "accepted";
  }

  ScratchFolder folder_;
  fs::path path_ = folder_.path() / "log";
  std::string sample_ = contentsOf(samplePath);
};

TEST_F(TuningLog, ReadsAndWritesVersion1) {
  const std::vector<Summary> summaries = Log(samplePath).summaries();
  ASSERT_EQ(summaries.size(), 2);
  ASSERT_EQ(summaries[0].trials.size(), 2);
  EXPECT_EQ(summaries[0].resumedTrials, 2);
  EXPECT_EQ(codegen::textOf(summaries[0].trials[0].configuration), R"(ORDER="i j" TILE_I=8)");
  EXPECT_EQ(summaries[0].trials[0].cost, 0.002);
  EXPECT_EQ(summaries[0].trials[1].outcome, Outcome::TimedOut);
  EXPECT_EQ(summaries[1].identity.key, "caf\xE9");
  EXPECT_EQ(summaries[1].identity.name, R"(a\x41.cl)");

  Log copy(path_);
  EXPECT_FALSE(fs::exists(path_));
  copy.append(summaries[0].identity, summaries[0].trials[0]);
  copy.append(summaries[1].identity, summaries[1].trials[0]);
  copy.append(summaries[0].identity, summaries[0].trials[1]);
  EXPECT_EQ(contentsOf(path_), sample_);
  EXPECT_EQ(copy.trialsOf(summaries[0].identity.key).size(), 2);
  EXPECT_TRUE(copy.trialsOf("other").empty());
}

TEST_F(TuningLog, KeepsAnyBytes) {
  std::string bytes = R"(\\x5Cx\x)";
  for (int byte = 0; byte < 256; ++byte)
    bytes += {'\\', static_cast<char>(byte)};
  const codegen::Configuration configuration{{bytes, bytes}, {"N", INT64_MIN}};
  Log(path_).append({bytes, bytes, bytes, bytes, bytes}, {.configuration = configuration, .cost = 0.1 + 0.2});
  const std::vector<Trial> trials = Log(path_).trialsOf(bytes);
  ASSERT_EQ(trials.size(), 1);
  EXPECT_EQ(trials[0].configuration, configuration);
  EXPECT_EQ(trials[0].cost, 0.1 + 0.2);
}

TEST_F(TuningLog, ResumesAfterAKillAtAnyByte) {
  const Identity identity = gemm().identity;
  Log(path_).append(identity, measured(1));
  const std::string line = contentsOf(path_), two = line + line;
  for (std::size_t size = 0; size <= two.size(); ++size) {
    fs::remove(path_);
    write(two.substr(0, size));
    Log log(path_);
    const std::size_t whole = (size + 1) / line.size(); // A line that lacks only its newline counts.
    ASSERT_EQ(log.trialsOf("key").size(), whole) << size;
    log.append(identity, measured(1));
    ASSERT_EQ(contentsOf(path_), two.substr(0, whole * line.size()) + line) << size;
  }
}

TEST_F(TuningLog, TakesTwoWritersAtOnce) {
  const auto writer = [this](const char* key) {
    return [this, key](int) {
      Log log(path_);
      for (int trial = 0; trial < 100; ++trial)
        log.append({key, std::string(5000, 'n'), "", "", ""}, measured(trial));
      return 0;
    };
  };
  write(sample_.substr(0, 40));
  Child first(writer("a")), second(writer("b"));
  EXPECT_EQ(first.wait() + second.wait(), "");
  const Log log(path_);
  EXPECT_EQ(log.trialsOf("a").size(), 100);
  EXPECT_EQ(log.trialsOf("b").size(), 100);
}

TEST_F(TuningLog, OutlivesAWriterThatIsKilledMeanwhile) {
  Log log(path_);
  write(sample_ + sample_.substr(0, 300));
  log.append(gemm().identity, measured(1));
  EXPECT_EQ(Log(path_).summaries().size(), 3);
}

TEST_F(TuningLog, RefusesOtherFilesAndLeavesThemAlone) {
  const auto changed = [&](const std::string& from, const std::string& to) {
    return std::string(sample_).replace(sample_.rfind(from), from.size(), to);
  };
  const std::string deep = std::string(50'000, '[') + std::string(50'000, ']');
  for (const auto& [contents, expected] : std::vector<std::pair<std::string, std::string>>{
           {"int main() {}", ":1: this is not a line of mdh-tune's log"},
           {"{\n  \"version\": 1\n}\n", ":1: this is not a line of mdh-tune's log"},
           {R"({"a":)" + deep + R"(,"b":1,"c":2})", ":1: this is not a line of mdh-tune's log"},
           {sample_ + R"({"mdh-tune-log":2})", ":4: the log has version 2"},
           {sample_.substr(0, 40) + '\n' + sample_, ":1: this line of the log is damaged: it is not valid JSON"},
           {changed("timed out", "late"), R"(:3: this line of the log is damaged: "outcome" must be)"},
           {changed(":1}", ":1.5}"), R"(:3: this line of the log is damaged: "TILE_I" must be)"},
           {changed("samples", "simples"), R"(:3: this line of the log is damaged: "samples" is missing)"}}) {
    write(contents);
    EXPECT_THAT(refusalOf(path_), StartsWith(path_.string() + expected));
    EXPECT_EQ(contentsOf(path_), contents);
  }
  fs::resize_file(path_, Log::mostBytes + 1);
  EXPECT_THAT(refusalOf(path_), HasSubstr("larger than 256 MiB"));
  const fs::path pipe = folder_.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THAT(refusalOf(pipe), HasSubstr("not a plain file"));
  EXPECT_THROW(Log(folder_.path() / "no" / "log").append({}, {}), std::runtime_error);
}

TEST(T4, HasAResultForEachTrial) {
  const std::string t4 = t4Of(Log(samplePath).summaries());
  EXPECT_THAT(t4, HasSubstr(R"({"subject":"7f3a cpu 16x1000","timestamp":"2023-11-14T22:13:20Z",)"
                            R"("configuration":{"ORDER":"i j","TILE_I":8},)"
                            R"("times":{"compilation_time":500.0,"validation":125.0,"runtimes":[2.0,2.5]},)"
                            R"("invalidity":"correct","correctness":1,"objectives":["time"],)"
                            R"("measurements":[{"name":"time","value":2.0,"unit":"ms"}],"technique":"start"},)"));
  EXPECT_THAT(t4, HasSubstr(R"("invalidity":"timeout","correctness":0)"));
  EXPECT_THAT(t4, AllOf(HasSubstr(R"("configuration":{})"), HasSubstr(R"({"name":"cost","value":-3.0,"unit":""})")));
  EXPECT_THAT(t4, EndsWith("\"random\"}\n  ]\n}\n"));
}

TEST(ProgressLine, IsRareInAFile) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const runtime::FileDescriptor reader(ends[0]);
  {
    const runtime::FileDescriptor writer(ends[1]);
    Progress progress(writer.get(), false, 1e9), quiet(writer.get(), true), eager(writer.get(), false, 0);
    Summary summary = gemm();
    for (const double cost : {6e-4, 4.9e-4, 4e-4}) {
      summary.trials.push_back(measured(cost));
      progress.update(summary, 1, 2, 30);
      quiet.update(summary, 1, 2, 30);
    }
    const Summary next{.identity = {"next", "a\x1B", "", "", ""}};
    progress.update(next, 2, 2, 600);
    quiet.say("crashed\a");
    eager.update(next, 2, 2, -1);
    eager.update(next, 2, 2, -1);
  }
  EXPECT_EQ(runtime::readAll(reader.get()), R"([1/2] gemm: 5 trials, 1 failed, best 500 us (4.00x), 30 s left
[1/2] gemm: 7 trials, 1 failed, best 400 us (5.00x), 30 s left
[2/2] a\x1B: 0 trials, 10 min left
crashed\x07
[2/2] a\x1B: 0 trials
[2/2] a\x1B: 0 trials
)");
}

TEST(ProgressLine, IsRewrittenOnATerminal) {
  int outer = -1, inner = -1;
  const winsize size{24, 74, 0, 0};
  ASSERT_EQ(openpty(&outer, &inner, nullptr, nullptr, &size), 0);
  const runtime::FileDescriptor screen(outer);
  {
    const runtime::FileDescriptor terminal(inner);
    setenv("TERM", "xterm", 1);
    Progress progress(terminal.get(), false);
    Summary summary = gemm();
    summary.identity.name = "a_name_that_is_much_too_long";
    progress.update(summary, 1, 1, 30);
    progress.say("crashed");
  }
  const std::string erase = "\r\x1B[K",
                    line = "[1/1] a_name_that_...: 4 trials, 1 failed, best 500 us (4.00x), 30 s left";
  EXPECT_EQ(runtime::readAll(screen.get()), erase + line + erase + "crashed\r\n" + line + erase);
}

TEST(ClosingTable, AlignsItsColumns) {
  const Summary other{
      .identity = {"other", "größe", "a.c:1", "", "cpu"}, .calls = 100, .share = 0.2, .remark = "small"};
  EXPECT_EQ(tableOf(std::array{gemm(), other}), R"(Device: cpu
name   location   sizes  calls  share  trials  failed     default   tuned  speed-up  remark
gemm   gemm.c:12  i=16       3  80.0%       4  1 crashed  2.00 ms  500 us     4.00x
größe  a.c:1               100  20.0%                                                small

Best for gemm (gemm.c:12, i=16):
  ORDER="i j" TILE=8

Expected speed-up of the time in nests: 2.50x
)");
}

TEST(ClosingTable, LeavesOutWhatIsUnknown) {
  const Summary score{.identity = {"key", "a\n.cl", "", "", "", false},
                      .defaultCost = 2,
                      .winner = codegen::Configuration{{"N", 1}},
                      .winnerCost = -1};
  EXPECT_EQ(tableOf({&score, 1}), R"(name      default  tuned
a\x0A.cl        2     -1

Best for a\x0A.cl:
  N=1
)");
}

TEST(ClosingTable, StaysWithin120Columns) {
  Summary summary = gemm();
  summary.remark = std::string(60, 'r');
  for (int parameter = 0; parameter < 40; ++parameter)
    (*summary.winner)["ORDER_" + std::to_string(parameter)] = "i j k";
  const std::string table = tableOf({&summary, 1});
  EXPECT_THAT(table, HasSubstr("4.00x\n  remark: rrr"));
  EXPECT_EQ(occurrences(table, R"(="i j k")"), 40);
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);)
    EXPECT_LE(line.size(), 120) << line;
}

TEST(PlotAxes, HaveRoundTicks) {
  const auto labelsOf = [](const PlotAxis& axis) {
    Words labels;
    for (const PlotAxis::Tick& tick : axis.ticks)
      labels.push_back(tick.label);
    return labels;
  };
  EXPECT_EQ(labelsOf(costAxis(4e-4, 6e-3, true)), (Words{"500 us", "1 ms", "2 ms", "5 ms"}));
  EXPECT_EQ(labelsOf(costAxis(9e-4, 1.3e-3, true)), (Words{"0.9 ms", "1 ms", "1.1 ms", "1.2 ms", "1.3 ms"}));
  EXPECT_EQ(labelsOf(costAxis(-10, 10, false)), (Words{"-10", "-5", "0", "5", "10"}));
  EXPECT_EQ(labelsOf(elapsedAxis(1800)), (Words{"0 min", "5 min", "10 min", "15 min", "20 min", "25 min", "30 min"}));
}

TEST(PlotAxes, HoldAnyFiniteCosts) {
  const std::array costs{-1.7e308, -1.0, 0.0, 5e-324, 1.0, 1 + 1e-15, 1 + 1e-8, 5.0, 1.7e308};
  for (std::size_t low = 0; low < costs.size(); ++low)
    for (std::size_t high = low; high < costs.size(); ++high) {
      const PlotAxis axis = costAxis(costs[low], costs[high], false);
      EXPECT_TRUE(axis.fractionAt(costs[low]) > 0 && axis.fractionAt(costs[high]) < 1) << low << ' ' << high;
      EXPECT_TRUE(axis.ticks.size() >= 2 && axis.ticks.size() <= 9) << low << ' ' << high;
    }
}

TEST(HtmlReport, ShowsEachTrial) {
  const std::string html = htmlOf(std::array{gemm()});
  EXPECT_EQ(occurrences(html, "<circle"), 3);
  EXPECT_EQ(occurrences(html, R"(<circle class="record)"), 2);
  EXPECT_EQ(occurrences(html, R"(<line class="failure")"), 1);
  EXPECT_THAT(html, HasSubstr("<title>Trial 3 (pattern): 500 µs\nTILE=8</title>"));
  EXPECT_THAT(html, HasSubstr(R"(d="M32.36 6.90H64.72V93.10H100")"));
  EXPECT_THAT(html, HasSubstr(R"(<line class="default" x2="100%" y1="6.90%")"));
  EXPECT_THAT(html, HasSubstr("crashed</b> · SIGSEGV</summary><p>Trial 2:<code> TILE=3"));
  EXPECT_EQ(occurrences(html, R"(data-heading="improved">1<)"), 1);
}

TEST(HtmlReport, EscapesUsersText) {
  const std::string text = "<script>\"&\xFF";
  const codegen::Configuration configuration{{text, text}};
  const Trial good{.configuration = configuration, .technique = text};
  const Trial bad{.configuration = configuration, .outcome = Outcome::Wrong, .problem = text};
  const Summary summary{
      .identity = {text, text, text, text, text}, .trials = {good, bad}, .winner = configuration, .remark = text};
  for (const std::string& html : {htmlOf({&summary, 1}), htmlOf(std::array{summary, gemm()})})
    EXPECT_THAT(
        html, AllOf(HasSubstr(R"(&lt;script&gt;&quot;&amp;\xFF)"), Not(HasSubstr("<script")), Not(HasSubstr("\xFF"))));
}

TEST(HtmlReport, CopesWithNoCostsAndWithVeryMany) {
  EXPECT_THAT(htmlOf({}), HasSubstr("Nothing was tuned"));
  Summary summary{.identity = gemm().identity, .trials = {gemm().trials[1]}};
  EXPECT_THAT(htmlOf({&summary, 1}), AllOf(HasSubstr("No candidate was measured"), Not(HasSubstr("nan%"))));
  summary.trials.assign(10'001, measured(2));
  summary.trials[1].cost = 1;
  const std::string html = htmlOf({&summary, 1});
  EXPECT_EQ(occurrences(html, "<circle"), 5002);
  EXPECT_TRUE(html.find("Trial 2 (random): 1.00 s") != std::string::npos);
}

} // namespace
} // namespace mdh::tuner
