#include "codegen/tuner/atf/subject.h"

#include "codegen/tuner/atf/commands.h"
#include "codegen/tuner/atf/ranges.h"
#include "codegen/tuner/command_text.h"
#include "codegen/tuner/files.h"
#include "codegen/tuning/tuning.h"

#include <algorithm>
#include <utility>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;
using namespace atf;

constexpr std::size_t mostSourceBytes = 64 << 20, mostResultBytes = 256 << 20, mostCostBytes = 1 << 20;
constexpr double never = std::numeric_limits<double>::infinity();
// A timed run is repeated while it is short and might win, and cut off where it cannot.
constexpr std::size_t mostRuns = 5;
constexpr double enoughSeconds = 0.25, hopelessFactor = 2, cutOffFactor = 5, cutOffSlackSeconds = 0.5;

std::string digestOf(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts)
    text += std::to_string(part.size()) + ':' + part;
  return codegen::hashOfText(text);
}

/// When to give up without a verdict.
struct Endurance {
  double deadline = never;
  int interrupts = 0;
};

class AtfSubject final : public Subject {
public:
  AtfSubject(const AtfOptions& options, const Directives& directives, const std::string& text)
      : options_(options), space_(spaceOf(directives)), compile_(directives.compile), run_(*directives.run),
        costFile_(options.costIsPrinted ? "" : directives.costFile) {
    bindings_.macros = options.defines;
    for (const auto& [name, value] : directives.scope.names)
      if (value.op == Operator::Constant)
        bindings_.constants[name] = codegen::textOf(directives.scope.valueOf(value.constant, value.type));
    bindings_.folder = fs::absolute(options.source).parent_path();
    bindings_.source = options.scratch / "source" / options.source.filename();
    checkCommands();
    for (const fs::path& written : {options.result, costFile_})
      checkRemovable(written);
    fs::create_directories(bindings_.source.parent_path());
    replaceFile(bindings_.source, directives.code);
    fs::permissions(bindings_.source, fs::perms::owner_all); // It may be a script.
    identify(text);
    if (space_.startIsDefault)
      measureDefault();
  }

  Identity identity() const override { return identity_; }
  const Space& space() const override { return space_.space; }
  std::vector<Configuration> starts() const override { return {space_.start}; }
  std::optional<double> defaultCost() const override { return defaultCost_; }

  std::size_t capacity() const override { return 1; }
  void start(const Configuration& configuration) override { underWay_ = configuration; }
  void abandon() override { underWay_.reset(); }

  std::optional<Trial> finish(double best, double deadline) override {
    std::optional<Trial> trial = underWay_ ? attempt(*underWay_, 0, best, mostRuns, {deadline}) : std::nullopt;
    if (trial)
      underWay_.reset();
    return trial;
  }

  std::unique_ptr<Contest> prepareContest(const std::vector<Entrant>& entrants) override {
    return std::make_unique<AtfContest>(*this, entrants);
  }

  ContestTimes contestTimes() const override {
    return hasOwnBinaries() ? ContestTimes{2 * buildSeconds_, runSeconds_}
                            : ContestTimes{0, buildSeconds_ + runSeconds_};
  }

private:
  class AtfContest final : public Contest {
  public:
    AtfContest(AtfSubject& subject, std::vector<Entrant> entrants)
        : subject_(subject), entrants_(std::move(entrants)) {}

    std::optional<double> measure(std::size_t entrant) override {
      const std::optional<Trial> trial =
          subject_.attempt(entrants_[entrant].value_or(subject_.space_.start),
                           subject_.hasOwnBinaries() ? entrant + 1 : 0, never, 1, {.interrupts = 1});
      return trial && trial->outcome == Outcome::Measured ? std::optional(trial->cost) : std::nullopt;
    }

  private:
    AtfSubject& subject_;
    std::vector<Entrant> entrants_;
  };

  bool costIsSeconds() const { return !options_.costIsPrinted && costFile_.empty(); }
  /// Otherwise each build replaces the last.
  bool hasOwnBinaries() const { return compile_ && namesBinary(*compile_) && namesBinary(run_); }

  fs::path binaryOf(std::size_t slot) const { return options_.scratch / ("binary-" + std::to_string(slot)); }

  Command commandFor(const Script& script, const Configuration& configuration, std::size_t slot) const {
    Bindings bindings = bindings_;
    bindings.binary = binaryOf(slot);
    for (const auto& [name, value] : configuration)
      bindings.macros[name] = codegen::textOf(value);
    return commandFrom(script, bindings);
  }

  void checkCommands() const {
    commandFor(run_, space_.start, 0);
    // The first may make the program of the second.
    const Script& first = compile_ ? *compile_ : run_;
    const std::string program = commandFor(first, space_.start, 0).words.front();
    if (program == first.words.front() && !findProgram(program))
      failAt(first.location, "there is no program '" + program + "'; check its path, and that it may be executed");
    if (!compile_ && namesBinary(run_))
      failAt(run_.location, "nothing makes {binary}; add '#atf::compile_script' or --compile");
  }

  void checkRemovable(const fs::path& written) const {
    if (written.empty())
      return;
    checkWritable(written);
    if (std::error_code error; fs::equivalent(written, options_.source, error))
      failAt(written, "this is the source, and a result or cost file is removed before each run; name another");
  }

  void identify(const std::string& text) {
    std::vector<std::string> parts{text, options_.costIsPrinted ? "printed" : "", options_.result};
    for (const std::vector<std::string>& words : {compile_.value_or(Script{}).words, run_.words})
      parts.push_back(digestOf(words));
    Configuration defines;
    for (const auto& [name, value] : options_.defines) {
      parts.insert(parts.end(), {name, value});
      defines[name] = value;
    }
    identity_ = {"atf-" + digestOf(parts), options_.source.filename(), options_.source, codegen::textOf(defines), "",
                 costIsSeconds()};
  }

  void measureDefault() {
    const std::optional<Trial> trial = attempt(space_.start, 0, never, mostRuns, {});
    if (!trial)
      throw std::runtime_error("interrupted before the default was measured");
    if (trial->outcome != Outcome::Measured)
      failAt(compile_ && !built_[0] ? compile_->location : run_.location,
             "with the defaults, " + codegen::textOf(space_.start) + ", " + trial->problem +
                 "; mend the command, or choose defaults that work");
    defaultCost_ = trial->cost;
  }

  /// None if it was given up.
  std::optional<Ending> execute(const Script& script, const Configuration& configuration, std::size_t slot,
                                double seconds, const Endurance& endurance) const {
    const double left = endurance.deadline - now();
    if (left <= 0 || interrupts() > endurance.interrupts)
      return std::nullopt;
    Ending ending = runCommand(commandFor(script, configuration, slot), std::min(seconds, left), endurance.interrupts);
    if (ending.kind == Ending::Kind::Interrupted || (ending.kind == Ending::Kind::TimedOut && left < seconds))
      return std::nullopt;
    return ending;
  }

  static Trial failed(Trial trial, Outcome outcome, std::string problem) {
    trial.outcome = outcome;
    trial.problem = std::move(problem);
    trial.samples.clear();
    return trial;
  }

  /// Each `slot` has a binary of its own.
  std::optional<Trial> attempt(const Configuration& configuration, std::size_t slot, double best, std::size_t runs,
                               const Endurance& endurance) {
    Trial trial{configuration};
    if (compile_ && built_[slot] != configuration) {
      built_[slot].reset();
      fs::remove_all(binaryOf(slot));
      const std::optional<Ending> build = execute(*compile_, configuration, slot, options_.mostSeconds, endurance);
      if (!build)
        return std::nullopt;
      trial.buildSeconds = build->seconds;
      if (build->kind != Ending::Kind::Succeeded)
        return failed(trial, build->kind == Ending::Kind::TimedOut ? Outcome::TimedOut : Outcome::NotBuilt,
                      "the compile command " + build->problem);
      built_[slot] = configuration;
      buildSeconds_ = build->seconds;
    }
    return measure(std::move(trial), slot, best, costIsSeconds() ? runs : 1, endurance);
  }

  std::optional<Trial> measure(Trial trial, std::size_t slot, double best, std::size_t runs,
                               const Endurance& endurance) {
    const double seconds =
        std::min(options_.mostSeconds, costIsSeconds() ? cutOffFactor * best + cutOffSlackSeconds : never);
    do {
      // An earlier candidate's files must not pass for this one's.
      for (const fs::path& written : {options_.result, costFile_})
        if (!written.empty())
          fs::remove(written);
      const std::optional<Ending> run = execute(run_, trial.configuration, slot, seconds, endurance);
      if (!run)
        return std::nullopt;
      trial.measureSeconds += run->seconds;
      if (run->kind != Ending::Kind::Succeeded)
        return failed(trial, outcomeOf(run->kind), "the run command " + run->problem);
      const Result<double> cost = costOf(*run);
      if (const std::string problem = cost ? checkResult() : cost.error().message; !problem.empty())
        return failed(trial, Outcome::Wrong, problem);
      trial.samples.push_back(*cost);
      if (*cost <= best)
        runSeconds_ = run->seconds;
    } while (trial.samples.size() < runs && trial.measureSeconds < enoughSeconds &&
             std::ranges::min(trial.samples) < hopelessFactor * best);
    std::vector<double> sorted = trial.samples;
    std::ranges::sort(sorted);
    trial.cost = sorted[(sorted.size() - 1) / 2];
    return trial;
  }

  static Outcome outcomeOf(Ending::Kind failure) {
    return failure == Ending::Kind::Crashed    ? Outcome::Crashed
           : failure == Ending::Kind::TimedOut ? Outcome::TimedOut
                                               : Outcome::Wrong;
  }

  static Result<std::string> writtenTo(const fs::path& path, std::size_t mostBytes) {
    if (std::error_code error; !fs::is_regular_file(path, error))
      return Error{"the run command did not write '" + path.string() + "'"};
    try {
      return readFile(path, mostBytes);
    } catch (const std::runtime_error& error) {
      return Error{error.what()};
    }
  }

  Result<double> costOf(const Ending& run) const {
    if (costIsSeconds())
      return run.seconds;
    const Result<std::string> text = costFile_.empty() ? run.output : writtenTo(costFile_, mostCostBytes);
    if (!text)
      return text.error();
    if (const std::optional<double> cost = lastNumberIn(*text))
      return *cost;
    return Error{(costFile_.empty() ? "the run command's output" : "'" + costFile_.string() + "'") +
                 " does not end with a number"};
  }

  /// Returns what is wrong with it, or nothing.
  std::string checkResult() {
    if (options_.result.empty())
      return "";
    const Result<std::string> result = writtenTo(options_.result, mostResultBytes);
    if (!result)
      return result.error().message;
    if (!reference_)
      reference_ = *result;
    if (*result == *reference_)
      return "";
    return "'" + options_.result.string() + "' differs from the " +
           (space_.startIsDefault ? "default's" : "first candidate's") + " at byte " +
           std::to_string(std::ranges::mismatch(*result, *reference_).in1 - result->begin() + 1);
  }

  AtfOptions options_;
  DirectedSpace space_;
  std::optional<Script> compile_;
  Script run_;
  fs::path costFile_;
  Bindings bindings_;
  Identity identity_;
  std::optional<double> defaultCost_;
  std::optional<std::string> reference_;
  std::optional<Configuration> underWay_;
  std::map<std::size_t, std::optional<Configuration>> built_; ///< By slot.
  double buildSeconds_ = 0, runSeconds_ = 0;
};

} // namespace

AtfJob openAtfSource(const AtfOptions& options) {
  MDH_CHECK(!options.scratch.empty(), "no scratch folder");
  const std::string text = readFile(options.source, mostSourceBytes);
  Directives directives = parseDirectives(options.source, text, options.defines);
  if (options.compile)
    directives.compile = {*options.compile, "--compile"};
  if (options.run)
    directives.run = {*options.run, "--run"};
  if (!directives.run)
    failAt(directives.parameters.front().location,
           "there is no command that runs a candidate; add '#atf::run_script \"COMMAND\"', or give --run");
  return {std::make_unique<AtfSubject>(options, directives, text), directives.technique, directives.seconds,
          directives.trials, directives.patience};
}

} // namespace mdh::tuner
