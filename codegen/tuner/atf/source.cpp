#include "codegen/tuner/atf/source.h"

#include "codegen/tuner/files.h"
#include "codegen/tuner/process.h"
#include "codegen/tuner/report/text.h"
#include "runtime/trace.h"

#include <tuple>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;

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

} // namespace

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

} // namespace mdh::tuner
