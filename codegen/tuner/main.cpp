// mdh-tune: tunes the nests of a program, or a source file with ATF's directives.
#include "codegen/tuner/atf/source.h"
#include "codegen/tuner/files.h"
#include "codegen/tuner/nests/program.h"
#include "codegen/tuner/process.h"
#include "codegen/tuner/report/html.h"
#include "codegen/tuner/report/t4.h"
#include "codegen/tuner/report/table.h"
#include "codegen/tuner/report/text.h"

#include <algorithm>
#include <cctype>
#include <unistd.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;

constexpr int interruptedStatus = 130;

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
