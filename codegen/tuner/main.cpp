// mdh-tune: tunes the nests of a program, or a source file with ATF's directives.
#include "codegen/tuner/files.h"
#include "codegen/tuner/nests/program.h"
#include "codegen/tuner/process.h"
#include "codegen/tuner/report/html.h"
#include "codegen/tuner/report/t4.h"
#include "codegen/tuner/report/table.h"
#include "codegen/tuner/report/text.h"
#include "runtime/trace.h"

#include <algorithm>
#include <cctype>
#include <unistd.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;

constexpr int interruptedStatus = 130;
constexpr std::string_view parametersHead = "{\n  \"format\": \"mdh-parameters\",\n  \"version\": 1,\n";

std::string parametersOf(const Summary& summary, const Configuration& configuration) {
  std::string values;
  for (const auto& [name, value] : configuration)
    values += (values.empty() ? "\n    " : ",\n    ") + runtime::jsonString(name) + ": " +
              (std::holds_alternative<std::string>(value) ? runtime::jsonString(codegen::textOf(value))
                                                          : codegen::textOf(value));
  return std::string(parametersHead) + "  \"source\": " + runtime::jsonString(summary.identity.name) +
         ",\n  \"configuration\": {" + values + "\n  },\n  \"cost\": " + formatNumber(summary.winnerCost, 6) + "\n}\n";
}

std::string shellWord(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char c) {
        return std::isalnum(c) || std::string_view("+,-./:@_").find(static_cast<char>(c)) != std::string_view::npos;
      }))
    return text;
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + '\'';
}

void checkSourceAndOutput(const Options& options) {
  std::error_code ignored;
  constexpr std::size_t mostBytes = 256 << 20;
  if (findProgram(fs::absolute(options.atf.source)) && readFile(options.atf.source, mostBytes).starts_with("\177ELF"))
    throw std::runtime_error("'" + options.atf.source.string() + "' is a program; put '--' before it");
  if (fs::exists(options.output, ignored) && !fs::is_empty(options.output) &&
      readFile(options.output, mostBytes).find("\"mdh-parameters\"") == std::string::npos)
    throw std::runtime_error("'" + options.output.string() +
                             "' holds something else than a source's parameters; name another file");
}

/// The file's own wishes count where the command line has none.
Summary tuneSource(Session& session, Options& options, const fs::path& scratch) {
  checkSourceAndOutput(options);
  const double start = now();
  options.atf.scratch = scratch;
  const AtfJob job = openAtfSource(options.atf);
  options.technique = options.technique ? options.technique : job.technique;
  if (!options.seconds && !options.trials && !options.patience)
    std::tie(options.seconds, options.trials, options.patience) = std::tie(job.seconds, job.trials, job.patience);
  session.end = start + options.timeLimit();
  Summary summary;
  session.tune(*job.subject, session.end, std::nullopt, summary);
  if (summary.isDecided && !options.output.empty())
    replaceFile(options.output,
                parametersOf(summary, summary.winner ? *summary.winner : job.subject->starts().front()));
  return summary;
}

std::vector<Summary> tune(Options& options, Log& log) {
  checkWritable(options.log);
  catchInterrupts();
  const ScratchFolder scratch;
  Progress progress(STDERR_FILENO, options.isQuiet);
  Session session{options, log, progress};
  return options.program.empty() ? std::vector{tuneSource(session, options, scratch.path())}
                                 : tuneProgram(session, scratch.path());
}

int run(Options options) {
  if (options.wantsHelp || options.wantsVersion) {
    std::cout << (options.wantsHelp ? helpText() : "mdh-tune " MDH_VERSION "\n");
    return 0;
  }
  for (const fs::path& path : {options.output, options.report, options.t4})
    if (!path.empty())
      checkWritable(path);
  Log log(options.log);
  const bool onlyExports = options.program.empty() && options.atf.source.empty();
  if (onlyExports && log.summaries().empty())
    throw std::runtime_error("'" + options.log.string() +
                             "' is missing or holds no trials; name a log that mdh-tune wrote");
  const std::vector<Summary> summaries = onlyExports ? log.summaries() : tune(options, log);
  if (!options.report.empty())
    replaceFile(options.report, htmlOf(summaries));
  if (!options.t4.empty())
    replaceFile(options.t4, t4Of(summaries));
  std::cout << tableOf(summaries);
  const bool hasResult = std::ranges::any_of(summaries, &Summary::isDecided);
  if (hasResult && !options.program.empty())
    std::cout << "\nBuild with: mdhcc --tuning=" << printable(shellWord(options.output)) << " ...\n";
  if (!hasResult && !onlyExports && interrupts() == 0)
    throw std::runtime_error("nothing was tuned; the table says why. If no candidate ran, allow more --time");
  return interrupts() > 0 ? interruptedStatus : 0;
}

} // namespace
} // namespace mdh::tuner

int main(int argc, char** argv) {
  try {
    return mdh::tuner::run(mdh::tuner::parseOptions({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::cout.flush();
    std::cerr << "mdh-tune: error: " << mdh::tuner::printable(error.what()) << '\n';
    return mdh::tuner::interrupts() > 0 ? mdh::tuner::interruptedStatus : 1;
  }
}
