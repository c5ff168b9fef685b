#include "codegen/print/kernels.h"
#include "codegen/tuner/atf/ranges.h"
#include "codegen/tuner/atf/subject.h"
#include "codegen/tuner/files.h"
#include "codegen/tuner/process.h"
#include "ir/text.h"
#include "ir/walk.h"

#include <gmock/gmock.h>

#include <ctime>

namespace mdh::tuner {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Defines = std::map<std::string, std::string>;

constexpr double never = std::numeric_limits<double>::infinity();

atf::DirectedSpace spaceFrom(const std::string& text, const Defines& defines = {}) {
  return atf::spaceOf(atf::parseDirectives("k.c", text, defines));
}

std::string pointsOf(const std::string& text, const Defines& defines = {}) {
  std::string listed;
  Space::Enumerator points(spaceFrom(text, defines).space);
  while (const std::optional<Point> point = points.next())
    listed += (listed.empty() ? "" : ", ") + codegen::textOf(point->configuration);
  return listed;
}

/// Of a parameter X with these clauses.
std::string valuesOf(const std::string& clauses) {
  std::string listed;
  Space::Enumerator points(spaceFrom("#atf::var<int> N = 12\n#atf::tp name X " + clauses).space);
  while (const std::optional<Point> point = points.next())
    listed += (listed.empty() ? "" : " ") + codegen::textOf(point->configuration.at("X"));
  return listed;
}

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

std::string errorIn(const std::string& text, const Defines& defines = {}) {
  return errorOf([&] { spaceFrom(text, defines); });
}

std::int64_t at(const Configuration& configuration, const std::string& name) {
  return std::get<std::int64_t>(configuration.at(name));
}

TEST(AtfSyntax, ReadsQuotedAndContinuedDirectives) {
  const std::string text = R"x(#atf::var<int> v_N_0 = 6
#atf::search_technique "atf::open_tuner"
#atf::abort_condition "atf::cond::speedup(1,100) || atf::cond::duration<::std::chrono::minutes>(2) || \
  atf::cond::evaluations(50) || atf::cond::evaluations(70)"
#atf::tp name "G" type "int" range "atf::interval<int>(2,v_N_0)" constraint "[&](auto G){ return (G & (G - 1)) == 0; }"
#atf::tp name "L" \
 type "int" \
 range "atf::interval<int>(1,3)" \
 constraint "atf::divides(G)"
#atf::run_script "./run.sh 'a b' \"c d\""
#atf::cost_file cost.txt
)x";
  EXPECT_EQ(pointsOf(text), "G=2 L=1, G=2 L=2, G=4 L=1, G=4 L=2");
  EXPECT_EQ(pointsOf(text, {{"v_N_0", "3"}}), "G=2 L=1, G=2 L=2");
  EXPECT_EQ(pointsOf(text, {{"G", "8"}}), "G=8 L=1, G=8 L=2");
  const atf::Directives file = atf::parseDirectives("k.c", text, {});
  EXPECT_EQ(file.technique, "bandit");
  EXPECT_EQ(file.seconds, 120);
  EXPECT_EQ(file.trials, 50U);
  EXPECT_EQ(file.patience, 100U);
  EXPECT_THAT(file.run->words, testing::ElementsAre("./run.sh", "a b", "c d"));
  EXPECT_EQ(file.costFile, "cost.txt");
}

TEST(AtfSyntax, FindsDirectivesInCommentsAndKeepsTheLines) {
  const std::string text = "\xEF\xBB\xBF// #atf::tp name A \\\r\n//   range {1} default 1 // why\r\n"
                           "# #atf::tp name B range {2}\n"
                           "/* #atf::tp name C range {3} */\n"
                           "puts(\"#atf::tp\"); // See #atf::tp.\n"
                           "  #atf::tp name D \\\n range {4}";
  EXPECT_EQ(pointsOf(text), "A=1 B=2 C=3 D=4");
  EXPECT_EQ(atf::parseDirectives("k.c", text, {}).code,
            "\xEF\xBB\xBF// \r\n//\r\n# \n/* */\nputs(\"#atf::tp\"); // See #atf::tp.\n  \n");
}

TEST(AtfSyntax, KnowsRanges) {
  EXPECT_EQ(valuesOf("range atf::interval<int>(-3, N, 5)"), "-3 2 7 12");
  EXPECT_EQ(valuesOf("range atf::interval<size_t>(0, std::log2(N), atf::pow_2)"), "1 2 4 8");
  EXPECT_EQ(valuesOf("range atf::interval<int>(1, 5, 2, [](const int& i) { return i * i; })"), "1 9 25");
  EXPECT_EQ(valuesOf("range atf::interval<float>(0, 0.3, 0.1)"), "0.0 0.1 0.2 0.3");
  EXPECT_EQ(valuesOf("range {4, 0x10, N / 5, 4u}"), "2 4 16");
  EXPECT_EQ(valuesOf("type bool range {true, false}"), "0 1");
  EXPECT_EQ(valuesOf("range {10, 2.5f, 1e-3} constraint X > 0.01"), "2.5 10.0");
  EXPECT_EQ(valuesOf(R"(range "{\"b\", "a", 'c'}" constraint "X != 'a'")"), "b c");
}

TEST(AtfSyntax, KnowsConstraints) {
  const auto where = [](const std::string& test) { return valuesOf("range interval(0, 8) constraint " + test); };
  EXPECT_EQ(where("atf::divides(N)"), "1 2 3 4 6");
  EXPECT_EQ(where("atf::multiple_of(3) && !atf::equal(3)"), "0 6");
  EXPECT_EQ(where("less_than(2) || greater_than(7)"), "0 1 8");
  EXPECT_EQ(where("less_than(4) && greater_than(1)"), "2 3");
  EXPECT_EQ(where("less_than_or_eq(4) && greater_than_or_eq(2) && unequal(3)"), "2 4");
  EXPECT_EQ(where("X == 1 + 2 * 3 - -7 / 2 % 2 - (1 << 2 >> 1)"), "6");
  EXPECT_EQ(where("(X < 4 ? X ^ 1 : (int)(X * 0.5)) == std::min(3, abs(~N) | 1)"), "2 6 7");
  EXPECT_EQ(valuesOf("range interval(1, 1000000000000, 2) constraint divides(90000000000) && X > 2 && X < 16"),
            "3 5 9 15");
}

TEST(AtfSyntax, TakesOverflowAndDivisionByZeroAsInvalid) {
  EXPECT_EQ(valuesOf("range {0, 1, 5} constraint !(N % X)"), "1");
  EXPECT_EQ(valuesOf("range {0, 5} constraint X == 0 || N / X == 3"), "0");
  EXPECT_EQ(valuesOf("range {1, 2} constraint X * 4611686018427387904 != 0"), "1");
  EXPECT_EQ(valuesOf("range {-1, 1} constraint (-9223372036854775807 - 1) / X != 0"), "1");
  EXPECT_EQ(valuesOf("range {-1, 62, 63, 64} constraint (1 << X) != 0"), "62");
}

TEST(AtfSyntax, ChoosesDirectivesByWhen) {
  const std::string text = "#atf::tp name A range {1} when V == 1\n"
                           "#atf::tp name B range {A} when \"V == 1\" default 1\n"
                           "#atf::tp name B range {2} when V == 2\n";
  EXPECT_EQ(pointsOf(text, {{"V", "1"}}), "A=1 B=1");
  EXPECT_EQ(pointsOf(text, {{"V", "2"}}), "B=2");
  EXPECT_THAT(errorIn(text, {{"V", "3"}}), HasSubstr("nothing to tune"));
  EXPECT_EQ(errorIn(text),
            "k.c:1:32: 'V' is no constant and no earlier parameter; declare it above, or give -DV=VALUE");
}

TEST(AtfSyntax, LocatesErrors) {
  const std::string x = "#atf::tp name X range ";
  const std::pair<std::string, std::string> cases[]{
      {x + "{1} \\\n  constraint divides(Y)", "k.c:2:22: 'Y' is no constant"},
      {x + "{1, 2", "k.c:1:28: expected '}'"},
      {x + "\"{1}", "k.c:1:23: this quote is not closed"},
      {x + "{1} limit 3", "k.c:1:27: expected 'constraint'"},
      {x + "{1}\n" + x + "{2}", "k.c:2:15: 'X' is declared twice"},
      {x + "{99999999999999999999}", "k.c:1:24: this number is"},
      {x + "{'a'} constraint X < 2", "k.c:1:45: the operation before this mixes"},
      {x + "{1.5} constraint divides(3)", "k.c:1:50: the operation before this needs integers"},
      {x + "{1} constraint odd(X)", "k.c:1:38: the function 'odd'"},
      {x + "{1} constraint [](int a, int b) { return a; }", "k.c:1:46: a lambda takes one argument"},
      {x + "{1, 2} default 3", "k.c:1:1: the default of 'X' is outside"},
      {x + "{1}\n#atf::tp name Y range {2} constraint Y < X", "k.c:2:1: no value of 'Y' is valid after X=1"},
      {x + "interval(1, 1 << 40)", "k.c:1:1: the range of 'X' has more than 4194304 values"},
      {x + '{' + std::string(5000, '('), "k.c:1:225: this is nested more than 200 deep"},
      {"#atf::var<int> N = 1 / 0", "k.c:1:25: the value before this overflows or divides by zero"},
      {"\n // #atf::ocl::global_size \"N\"", "k.c:2:5: kernels are not launched"},
      {"#atf::tune", "k.c:1:1: '#atf::tune' is not known"},
      {"#atf::search_technique best", "k.c:1:24: this technique is not known"},
      {"#atf::abort_condition evaluations(1) && duration(2)", "k.c:1:38: a search ends as soon"},
      {"#atf::run_script \"a | b\"", "k.c:1:18: '|' needs a shell"}};
  for (const auto& [text, error] : cases)
    EXPECT_THAT(errorIn(text), StartsWith(error));
}

TEST(AtfSpace, HasExactlyTheValidPoints) {
  const Space space = spaceFrom("#atf::tp name A range interval(1, 24) constraint divides(24)\n"
                                "#atf::tp name F range {0, 1}\n"
                                "#atf::tp name B range interval(1, 24) constraint divides(24 / A) && B > 1\n"
                                "#atf::tp name C range interval(A, 9, 2) constraint multiple_of(B) || F\n")
                          .space;
  std::multiset<Configuration> valid, enumerated;
  for (std::int64_t a = 1; a <= 24; ++a)
    for (std::int64_t b = 2; b <= 24; ++b)
      for (std::int64_t c = a; c <= 9; c += 2)
        for (const std::int64_t f : {0, 1})
          if (24 % (a * b) == 0 && (c % b == 0 || f == 1))
            valid.insert({{"A", a}, {"B", b}, {"C", c}, {"F", f}});
  Space::Enumerator points(space);
  while (const std::optional<Point> point = points.next())
    enumerated.insert(point->configuration);
  EXPECT_EQ(enumerated, valid);

  std::set<Configuration> sampled;
  Random random(1);
  for (int draw = 0; draw < 20000 && sampled.size() < valid.size(); ++draw)
    sampled.insert(space.sample(random)->configuration);
  EXPECT_TRUE(std::ranges::equal(sampled, valid));
}

TEST(AtfSpace, StartsAtOnceWhereItIsHuge) {
  std::string text = "#atf::var<long> N = 735134400\n";
  for (const std::string axis : {"I", "J", "K"})
    text += "#atf::tp name T" + axis + " range interval(1, N) constraint divides(N)\n#atf::tp name U" + axis +
            " range interval(1, N) constraint divides(N / T" + axis + ")\n";
  text += "#atf::tp name P range interval(1, 50000) constraint [](auto p) { return p % 7 != 3; }\n";
  const std::clock_t start = std::clock();
  const Space space = spaceFrom(text).space;
  Random random(1);
  const Configuration point = space.sample(random)->configuration;
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC);
  EXPECT_EQ(735134400 % (at(point, "TK") * at(point, "UK")), 0);
  EXPECT_GT(space.size(), 1e15);
}

TEST(AtfSpace, HasADefaultOnlyIfEveryParameterHasOne) {
  const std::string first = "#atf::tp name A range {1, 2, 4} default 2\n#atf::tp name M range {'x', 'y'} default y\n";
  const atf::DirectedSpace whole = spaceFrom(first + "#atf::tp name B range {2, 4} default \"2 * A\"");
  EXPECT_TRUE(whole.startIsDefault);
  EXPECT_EQ(codegen::textOf(whole.start), "A=2 B=4 M=y");
  const atf::DirectedSpace part = spaceFrom(first + "#atf::tp name B range {3} constraint B < A");
  EXPECT_FALSE(part.startIsDefault);
  EXPECT_EQ(codegen::textOf(part.start), "A=4 B=3 M=y");
}

class AtfSubject : public testing::Test {
protected:
  std::unique_ptr<Subject> open(const std::string& text, const char* compile = nullptr, const char* run = nullptr) {
    options.source = folder.path() / "k.sh";
    options.scratch = folder.path() / "scratch";
    replaceFile(options.source, text);
    const auto shell = [](const char* script) {
      return std::vector<std::string>{"sh", "-c", script, "sh", "{defines}"};
    };
    options.compile = compile ? std::optional(shell(compile)) : std::nullopt;
    options.run = run ? std::optional(shell(run)) : std::nullopt;
    return openAtfSource(options).subject;
  }

  static Trial trialOf(Subject& subject, std::int64_t x, double best = never) {
    subject.start({{"X", x}});
    return subject.finish(best, never).value();
  }

  const std::string parameter = "#atf::tp name X range interval(0, 9) default 0\n";
  ScratchFolder folder;
  AtfOptions options;
};

TEST_F(AtfSubject, NamesEachOutcome) {
  options.result = folder.path() / "result";
  options.defines["OUT"] = options.result;
  const auto subject = open(parameter, "test $X != 1 || { echo error: no; exit 1; }",
                            "case $X in 2) kill -SEGV $$;; 3) exit 4;; 4) echo ac >$OUT;; 5) ;; 6) sleep 100;; "
                            "*) echo ab >$OUT;; esac");
  ASSERT_GT(subject->defaultCost(), 0);
  const auto expect = [&](std::int64_t x, Outcome outcome, const std::string& problem, double best = never) {
    const Trial trial = trialOf(*subject, x, best);
    EXPECT_EQ(trial.outcome, outcome) << x;
    EXPECT_THAT(trial.problem, HasSubstr(problem));
  };
  expect(1, Outcome::NotBuilt, "the compile command exited with status 1: error: no");
  expect(2, Outcome::Crashed, "SIGSEGV");
  expect(3, Outcome::Wrong, "status 4");
  expect(4, Outcome::Wrong, "differs from the default's at byte 2");
  expect(7, Outcome::Measured, "");
  expect(5, Outcome::Wrong, "did not write");
  expect(6, Outcome::TimedOut, "still running after 0.5 s", 0);

  subject->start({{"X", 6}});
  EXPECT_FALSE(subject->finish(never, now() + 0.05));
}

TEST_F(AtfSubject, TakesTheCostFromOutputOrAFile) {
  const std::string file = folder.path() / "cost", text = parameter + "#atf::cost_file '" + file + "'";
  options.defines["COST"] = file;
  const char* script = "test $X = 1 && exit; echo 1$X >$COST; echo cost: -{X}.5";
  for (const bool isPrinted : {false, true}) {
    options.costIsPrinted = isPrinted;
    const auto subject = open(text, nullptr, script);
    EXPECT_FALSE(subject->identity().costIsSeconds);
    EXPECT_EQ(trialOf(*subject, 3).cost, isPrinted ? -3.5 : 13);
    EXPECT_EQ(trialOf(*subject, 1).outcome, Outcome::Wrong);
  }
}

TEST_F(AtfSubject, FillsPlaceholdersAndKeepsTextsAsTheyAre) {
  options.defines["D"] = "$(x) {X}";
  const auto subject = open("#!/bin/sh\n#atf::var<int> N = 5\n#atf::tp name X range {7} default 7\n"
                            "#atf::run_script \"{source} {folder}/seen {defines} n{N} {D} ${X}\"\n"
                            "printf '%s|' \"$@\" $N $(grep -c 'atf:[:]' $0) >$1");
  EXPECT_THAT(readFile(folder.path() / "seen", 1000), testing::EndsWith("|-DD=$(x) {X}|-DX=7|n5|$(x) {X}|${X}|5|0|"));
}

TEST_F(AtfSubject, MeasuresEachEntrantWithItsOwnBuild) {
  options.costIsPrinted = true;
  // The second pair of commands has room for only one build.
  for (const auto& [compile, run] :
       {std::pair("echo $X >{binary}", "cat {binary}"), std::pair("echo $X >{folder}/built", "cat {folder}/built")}) {
    const auto subject = open(parameter, compile, run);
    const auto contest = subject->prepareContest({std::nullopt, Configuration{{"X", 4}}});
    for (const std::size_t entrant : {1, 0, 1, 0})
      EXPECT_EQ(contest->measure(entrant), 4 * entrant);
  }
}

TEST_F(AtfSubject, ChangesItsKeyWithAllThatChangesACost) {
  const std::string text = "#atf::tp name X range {1}\n";
  const auto keyOf = [&](const std::string& source, const char* compile, const char* run) {
    return open(source, compile, run)->identity().key;
  };
  std::set keys{keyOf(text, "a", "b"), keyOf(text, "a", "b"), keyOf(text + "x", "a", "b"), keyOf(text, "c", "b"),
                keyOf(text, "a", "c")};
  options.defines["N"] = "1";
  keys.insert(keyOf(text, "a", "b"));
  options.costIsPrinted = true;
  keys.insert(keyOf(text, "a", "b"));
  EXPECT_EQ(keys.size(), 6U);
}

TEST_F(AtfSubject, RefusesCommandsThatCannotWork) {
  const auto errorWith = [&](const std::string& line, const char* run = nullptr) {
    return errorOf([&] { open(parameter + line, nullptr, run); });
  };
  EXPECT_THAT(errorWith(""), HasSubstr("k.sh:1:1: there is no command"));
  EXPECT_THAT(errorWith("#atf::run_script ./missing"), HasSubstr("k.sh:2:18: there is no program './missing'"));
  EXPECT_THAT(errorWith("", "echo {Y}"), StartsWith("--run: {Y} is no parameter"));
  EXPECT_THAT(errorWith("", "cc {defines}"), HasSubstr("a word of its own"));
  EXPECT_THAT(errorWith("", "{binary}"), HasSubstr("nothing makes {binary}"));
  EXPECT_THAT(errorWith("", "exit 2"), HasSubstr("with the defaults, X=0, the run command exited with status 2"));
  options.result = options.source;
  EXPECT_THAT(errorWith("", "true"), HasSubstr("this is the source"));
}

void expectValidPoints(const std::string& text, const codegen::Signature& kernel, const codegen::Form& form) {
  const codegen::Schedule& schedule = kernel.variant->schedule;
  if (std::ranges::count(schedule.parameters, codegen::Binding::Macro, &codegen::Parameter::binding) == 0)
    return;
  SCOPED_TRACE(kernel.name);
  const atf::DirectedSpace directed =
      spaceFrom(text, {{"MDH_VARIANT", std::to_string(kernel.number)}, {"MDH_VECTOR_BYTES", "16"}});
  EXPECT_TRUE(directed.startIsDefault);
  Random random(1);
  std::set<Configuration> points;
  for (int draw = 0; draw < 20; ++draw)
    points.insert(directed.space.sample(random).value().configuration);
  EXPECT_GT(points.size(), 1U);
  for (const Configuration& point : points) {
    ir::Substitution values;
    for (const codegen::Parameter& macro : schedule.parameters)
      if (macro.binding == codegen::Binding::Macro) {
        values[macro.var] = codegen::number(at(point, macro.var->name));
        EXPECT_EQ(at(directed.start, macro.var->name), defaultValue(macro.var, schedule, 16));
      }
    for (const codegen::Constraint& constraint : constraintsOf(schedule, form))
      EXPECT_EQ(asInteger(substitute(constraint.holds, values)), 1) << constraint.message;
    EXPECT_LE(asInteger(substitute(schedule.itemsPerGroup(), values)).value(), 1024);
    EXPECT_LE(asInteger(substitute(localBytesOf(kernel.variant->kernel), values)).value_or(0), 48 << 10);
  }
}

TEST(AtfLines, OfPrintedKernelsGiveValidPoints) {
  const Result<ir::Nest> nest = ir::parseNest(R"(nest "product" at "product.c:1" {
  parameter n: index
  argument C: f32 strides (n, 1)
  argument A: f32 strides (n, 1)
  argument B: f32 strides (n, 1)
  hom (i < n, j < n, reduce k < n) {
    md_hom(*, (++, ++, +))
    inp_view A: (i, j, k) -> (i, k)
    inp_view B: (i, j, k) -> (k, j)
    out_view C: (i, j, k) -> (i, j)
    result C_acc: f32 by + into C[i, j]
    body {
      update C_acc by A[i, k] * B[k, j]
    }
  }
})");
  ASSERT_TRUE(nest) << nest.error().message;
  const codegen::Program program(*nest, "product", {});
  for (const codegen::Plan* plan : program.plans()) {
    codegen::KernelFile file(plan == &program.cuda ? codegen::cudaCpp() : codegen::openClC(), true);
    const std::vector<codegen::Signature> kernels = file.add(program, *plan);
    auto kernel = kernels.begin();
    for (const codegen::Stage* stage : plan->stages())
      for (std::size_t variant = 0; variant < stage->variants.size(); ++variant)
        expectValidPoints(file.text(), *kernel++, stage->form);
    EXPECT_THAT(errorIn(file.text()), HasSubstr("give -DMDH_VARIANT=VALUE"));
  }
}

} // namespace
} // namespace mdh::tuner
