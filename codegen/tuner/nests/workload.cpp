#include "codegen/tuner/nests/workload.h"

#include "codegen/print/program.h"
#include "codegen/tuner/files.h"
#include "codegen/tuning/tunable.h"
#include "ir/arithmetic.h"
#include "ir/text.h"
#include "runtime/capture/capture.h"

#include <cstring>
#include <fcntl.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;

/// None for a class whose calls all fell back to the original loop.
std::optional<Workload> readWorkload(const fs::path& file) {
  runtime::Tally tally{};
  readFile(fs::path(file).replace_extension(runtime::tallyEnding), sizeof tally)
      .copy(reinterpret_cast<char*>(&tally), sizeof tally);
  if (tally.calls == 0)
    return std::nullopt;
  Workload workload;
  workload.file = file;
  workload.snapshot = runtime::readSnapshot(runtime::FileDescriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)).get());
  Result<ir::Nest> nest = ir::parseNest(workload.snapshot.ir);
  if (!nest)
    throw std::runtime_error("a nest of the program cannot be read (" + nest.error().message +
                             "); use the mdh-tune that belongs to the mdhcc which built it");
  workload.nest = std::move(*nest);
  workload.forms = codegen::formsOf(workload.nest);
  workload.hash = codegen::hashOf(workload.nest);
  workload.device.assign(tally.device.data(), strnlen(tally.device.data(), tally.device.size()));
  workload.calls = tally.calls;
  workload.work = tally.work;
  ir::Evaluator evaluator;
  workload.bindUniforms(evaluator);
  const codegen::Tunable tunable(workload.nest, workload.forms);
  for (const auto& [name, size] : tunable.sizes())
    workload.sizes[name] = evaluator.integer(size);
  return workload;
}

} // namespace

std::int64_t Workload::bytes() const {
  std::int64_t total = 0;
  for (const runtime::Snapshot::Area& area : snapshot.areas)
    total += area.span.size();
  return total;
}

void Workload::bindUniforms(ir::Evaluator& evaluator) const {
  const auto bind = [&](const std::vector<ir::Var>& variables, std::size_t at) {
    for (const ir::Var& variable : variables)
      evaluator[variable] = ir::fromBits(variable->type.scalar, snapshot.values.at(at++).u64);
  };
  bind(nest.parameters, 0);
  bind(codegen::derivedValuesOf(nest), codegen::argumentCountOf(nest));
  for (const codegen::Form& form : forms)
    for (const auto& [variable, whole] : form.wholeValues())
      evaluator[variable].integer = evaluator.integer(whole);
}

std::vector<Workload> captureWorkloads(const std::vector<std::string>& program, const fs::path& folder) {
  fs::create_directories(folder);
  const Ending ending = runAttached({program, {{"MDH_CAPTURE", folder}, {"MDH_VERIFY", "0"}}});
  if (ending.kind == Ending::Kind::Interrupted)
    throw std::runtime_error(
        "interrupted before the tuning began; to tune on the start of a long run, write '-- timeout SECONDS " +
        program.front() + "'");
  std::vector<Workload> workloads;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    std::optional<Workload> workload = file.extension() == runtime::snapshotEnding ? readWorkload(file) : std::nullopt;
    if (!workload)
      continue;
    // Several processes may have run the same nest.
    const auto twin = std::ranges::find_if(workloads, [&](const Workload& other) {
      return other.hasKeyOf(*workload) && other.bytes() == workload->bytes();
    });
    if (twin == workloads.end()) {
      workloads.push_back(std::move(*workload));
      continue;
    }
    twin->calls += workload->calls;
    twin->work += workload->work;
  }
  const std::string name = "'" + program.front() + "' ";
  if (workloads.empty())
    throw std::runtime_error(
        ending.problem.empty()
            ? name + "ran no nest on a device; build it with mdhcc, and see in MDH_TRACE whether its nests fall back"
            : name + ending.problem + " before it ran a nest");
  if (!ending.problem.empty())
    std::cerr << "mdh-tune: warning: " << name << ending.problem << "; tuning the nests that it had run by then\n";
  std::ranges::sort(workloads, {},
                    [](const Workload& each) { return std::tuple(-each.work, -each.bytes(), each.hash, each.sizes); });
  return workloads;
}

} // namespace mdh::tuner
