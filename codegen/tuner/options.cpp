#include "codegen/tuner/options.h"

#include "codegen/print/text.h"
#include "codegen/tuner/command_text.h"
#include "codegen/tuner/process.h"
#include "codegen/tuner/search/search.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <getopt.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view help = R"(Usage: mdh-tune [options] -o FILE.json -- PROGRAM [ARGUMENT...]
       mdh-tune [options] [-o FILE.json] SOURCE
       mdh-tune --log FILE [--report FILE] [--t4 FILE]

Runs PROGRAM once, and tunes its nests on their real inputs, on the device that MDH_DEVICE names.
Then build it again with mdhcc --tuning=FILE.json. Ctrl-C keeps the best so far.
A SOURCE is any file with ATF's directives (#atf::tp). The third form only exports a log.

  -o, --output FILE    The tuning file. What it holds already is kept.
  --time SECONDS       Stop after this long (60, unless --trials or --patience is given)
  --trials N           Stop after N candidates for each nest
  --patience N         Stop after N candidates in a row that gain less than 1%
  --search NAME        bandit (the default), pattern, annealing, random or exhaustive
  --seed N             Of the search (1)
  --only NAME,...      Vary only these parameters; * and ? are wildcards
  --timeout SECONDS    The most that one step of a candidate may take
  --log FILE           Each trial is added to it, and never repeated (FILE.json.log)
  --report FILE        Write a page with convergence plots
  --t4 FILE            Write the trials in the T4 results format
  --quiet              Show no progress
  --help, --version

With a PROGRAM:
  --objective COMMAND  Minimise the last number that COMMAND prints. It finds each candidate
                       in the tuning file that the variable MDH_TUNING names.
  --cc COMPILER        Build candidates with this, not with the compiler that built the program
  --jobs N             Build at most N candidates at once
  --start plain        To study the search: start from one scalar thread, and store the best
                       candidate even if the default is faster

With a SOURCE:
  --compile COMMAND    Builds a candidate, whose parameters are in the environment. Words may be
  --run COMMAND        {NAME}, {defines}, {source} and {binary}. No shell runs them.
  --objective printed  Minimise the last number that the run prints, not its time
  --result FILE        The run writes this file, and it must equal the default's
  -DNAME=VALUE         A constant for the directives
)";

[[noreturn]] void refuse(const std::string& message) { throw std::runtime_error(message); }

struct Argument {
  std::string option, text;

  [[noreturn]] void refuseValue(const std::string& cure) const {
    refuse("'" + option + ' ' + text + "' is not valid; " + cure);
  }

  template <class Number> Number number(Number lowest, Number highest, const std::string& cure) const {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *end != '\0' || !(value >= lowest && value <= highest))
      refuseValue(cure);
    return value;
  }
  double seconds() const { return number(0.001, 1e7, "give a number of seconds from 0.001 to 10000000"); }
  std::size_t count(std::size_t most) const {
    return number<std::size_t>(1, most, "give a whole number from 1 to " + std::to_string(most));
  }

  std::string oneOf(std::span<const std::string_view> names) const {
    if (std::ranges::count(names, text) == 0)
      refuseValue("choose one of " + codegen::join({names.begin(), names.end()}));
    return text;
  }

  std::vector<std::string> command() const {
    const Result<std::vector<std::string>> words = splitWords(text);
    if (!words)
      refuseValue(words.error().message);
    return *words;
  }

  std::vector<std::string> list() const {
    std::string blanked = text;
    std::ranges::replace(blanked, ',', ' ');
    return codegen::wordsOf(blanked);
  }
};

enum class Use : std::uint8_t { Always, Tuning, Program, Source };

struct Flag {
  const char* name;
  bool takesValue;
  Use use;
  void (*apply)(Options&, const Argument&);
};

void define(Options& options, const Argument& argument) {
  const std::size_t equals = argument.text.find('=');
  if (equals == 0 || equals == std::string::npos)
    argument.refuseValue("write -DNAME=VALUE");
  options.atf.defines[argument.text.substr(0, equals)] = argument.text.substr(equals + 1);
}

constexpr std::array<std::string_view, 2> startNames{"default", "plain"};
constexpr std::size_t mostTrials = 1'000'000'000, mostJobs = 64;
using In = const Argument&;

// The first three have the short forms -o, -D and -h.
constexpr auto flags = std::to_array<Flag>({
    {"output", true, Use::Tuning, [](Options& to, In in) { to.output = in.text; }},
    {"define", true, Use::Source, define},
    {"help", false, Use::Always, [](Options& to, In) { to.wantsHelp = true; }},
    {"version", false, Use::Always, [](Options& to, In) { to.wantsVersion = true; }},
    {"quiet", false, Use::Always, [](Options& to, In) { to.isQuiet = true; }},
    {"log", true, Use::Always, [](Options& to, In in) { to.log = in.text; }},
    {"report", true, Use::Always, [](Options& to, In in) { to.report = in.text; }},
    {"t4", true, Use::Always, [](Options& to, In in) { to.t4 = in.text; }},
    {"time", true, Use::Tuning, [](Options& to, In in) { to.seconds = in.seconds(); }},
    {"trials", true, Use::Tuning, [](Options& to, In in) { to.trials = in.count(mostTrials); }},
    {"patience", true, Use::Tuning, [](Options& to, In in) { to.patience = in.count(mostTrials); }},
    {"search", true, Use::Tuning, [](Options& to, In in) { to.technique = in.oneOf(techniqueNames); }},
    {"seed", true, Use::Tuning,
     [](Options& to, In in) { to.seed = in.number<std::uint64_t>(0, UINT64_MAX, "give a whole number"); }},
    {"only", true, Use::Tuning, [](Options& to, In in) { std::ranges::copy(in.list(), std::back_inserter(to.only)); }},
    {"timeout", true, Use::Tuning, [](Options& to, In in) { to.secondsPerCandidate = in.seconds(); }},
    {"objective", true, Use::Tuning, [](Options& to, In in) { to.objective = in.command(); }},
    {"cc", true, Use::Program, [](Options& to, In in) { to.compiler = in.text; }},
    {"jobs", true, Use::Program, [](Options& to, In in) { to.jobs = in.count(mostJobs); }},
    {"start", true, Use::Program, [](Options& to, In in) { to.startsPlain = in.oneOf(startNames) == "plain"; }},
    {"compile", true, Use::Source, [](Options& to, In in) { to.atf.compile = in.command(); }},
    {"run", true, Use::Source, [](Options& to, In in) { to.atf.run = in.command(); }},
    {"result", true, Use::Source, [](Options& to, In in) { to.atf.result = in.text; }},
});

/// Returns the words that are no options.
std::vector<std::string> readFlags(std::vector<std::string> arguments, Options& options,
                                   std::vector<const Flag*>& given) {
  constexpr int firstCode = 256, plainWord = 1;
  std::vector<option> table;
  for (const Flag& flag : flags)
    table.push_back({flag.name, flag.takesValue, nullptr, firstCode + static_cast<int>(table.size())});
  table.push_back({});
  std::string name = "mdh-tune";
  std::vector<char*> words{name.data()};
  for (std::string& argument : arguments)
    words.push_back(argument.data());
  std::vector<std::string> others;
  optind = 0;
  for (int code = 0, at = 1;
       (code = getopt_long(static_cast<int>(words.size()), words.data(), "-:o:D:h", table.data(), nullptr)) != -1;
       at = optind) {
    if (code == plainWord) {
      others.emplace_back(optarg);
      continue;
    }
    if (code == '?')
      refuse(std::string("unknown option '") + words[at] + "'; see --help. The program to tune follows '--'");
    const Flag& flag =
        flags.at(code >= firstCode ? code - firstCode
                                   : std::string_view("oDh").find(static_cast<char>(code == ':' ? 'o' : code)));
    if (code == ':' || (flag.takesValue && *optarg == '\0'))
      refuse(std::string("'") + words[at] + "' needs a value; see --help");
    given.push_back(&flag);
    flag.apply(options, {std::string("--") + flag.name, flag.takesValue ? optarg : ""});
  }
  return others;
}

void checkFilesDiffer(const Options& options) {
  const std::array<fs::path, 7> paths{options.output,
                                      options.log,
                                      options.report,
                                      options.t4,
                                      options.atf.source,
                                      options.atf.result,
                                      options.program.empty() ? "" : findProgram(options.program.front()).value_or("")};
  std::set<fs::path> seen;
  std::error_code ignored;
  for (const fs::path& path : paths)
    if (!path.empty() && !seen.insert(fs::weakly_canonical(fs::absolute(path), ignored)).second && !ignored)
      refuse("'" + path.string() + "' is named for two purposes; give each file its own name");
}

void checkUses(const Options& options, const std::vector<const Flag*>& given) {
  const bool hasProgram = !options.program.empty(), hasSource = !options.atf.source.empty();
  if (!hasProgram && !hasSource &&
      (options.log.empty() || std::ranges::any_of(given, [](const Flag* flag) { return flag->use != Use::Always; })))
    refuse("there is nothing to tune; write: mdh-tune -o app.json -- ./app ARGUMENTS");
  for (const Flag* flag : given)
    if (flag->use == (hasProgram ? Use::Source : Use::Program))
      refuse(std::string("'--") + flag->name + "' applies only to " +
             (hasProgram ? "a source file with ATF's directives" : "a program after '--'") + "; remove it");
  if (hasProgram && options.output.empty())
    refuse("the tuning file has no name; add '-o FILE.json' before '--'");
  const bool isPrinted = options.objective == std::vector<std::string>{"printed"};
  if (!options.objective.empty() && isPrinted != hasSource)
    refuse(hasSource ? "with a source file the run gives the objective; write '--objective printed'"
                     : "with a program '--objective' takes a command that prints the cost");
}

} // namespace

double Options::timeLimit() const { return seconds.value_or(trials || patience ? HUGE_VAL : 60); }

std::string_view helpText() { return help; }

Options parseOptions(std::vector<std::string> arguments) {
  Options options;
  const auto dashes = std::ranges::find(arguments, "--");
  options.program.assign(dashes + (dashes == arguments.end() ? 0 : 1), arguments.end());
  arguments.erase(dashes, arguments.end());
  std::vector<const Flag*> given;
  const std::vector<std::string> others = readFlags(std::move(arguments), options, given);
  if (options.wantsHelp || options.wantsVersion)
    return options;
  if (others.size() + (options.program.empty() ? 0 : 1) > 1)
    refuse("'" + others.back() +
           "' is one word too many; name one source file, or put the program and its arguments after '--'");
  if (!others.empty())
    options.atf.source = others.front();
  checkUses(options, given);
  options.atf.costIsPrinted = !options.objective.empty();
  options.atf.mostSeconds = options.secondsPerCandidate.value_or(options.atf.mostSeconds);
  if (options.log.empty())
    options.log = (options.output.empty() ? options.atf.source.filename() : options.output).string() + ".log";
  checkFilesDiffer(options);
  return options;
}

} // namespace mdh::tuner
