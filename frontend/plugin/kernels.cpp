#include "frontend/plugin/kernels.h"

#include "codegen/tuning/file/tuning_file.h"
#include "frontend/plugin/assembly.h"
#include "frontend/plugin/call_text.h"
#include "frontend/plugin/child_process.h"
#include "ir/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>

namespace mdh::frontend {
namespace {

constexpr std::size_t hashBytes = 10;

Job compileJob(std::string_view source, const std::vector<std::string>& flags,
               const std::vector<std::string>& targetFlags) {
  Job job{{llvm::sys::fs::getMainExecutable(nullptr, nullptr), "--no-default-config", "-fno-crash-diagnostics", "-fPIC",
           "-fno-addrsig", "-fno-verbose-asm", "-w", "-S", "-o", "-", "-x", "c", "-"},
          source};
#ifdef __x86_64__
  // Intel's microcode against Downfall makes gathers slower than single loads.
  job.command.emplace_back("-mno-gather");
#endif
  // The same code, in two thirds of the time where deep loops hold many register tiles.
  job.command.insert(job.command.end(), {"-mllvm", "-forget-scev-loop-unroll"});
  job.command.insert(job.command.end(), flags.begin(), flags.end());
  job.command.insert(job.command.end(), targetFlags.begin(), targetFlags.end());
  return job;
}

} // namespace

std::string symbolPrefixFor(std::span<const ir::Nest> nests, const codegen::Options& options) {
  llvm::BLAKE3 hash;
  hash.update(MDH_VERSION);
  for (const ir::Nest& nest : nests)
    hash.update(ir::print(nest));
  for (const codegen::Tuning& tuning : options.tunings)
    hash.update(codegen::printTuningFile({{tuning, "", ""}}));
  for (const std::size_t nest : options.regionNests)
    hash.update("in a region: " + std::to_string(nest) + '\n');
  for (const ir::Fusion& fusion : options.fusions)
    hash.update(ir::print(fusion.nest));
  return "mdh_" + llvm::toHex(hash.final<hashBytes>(), /*LowerCase=*/true);
}

Result<std::string> compileKernels(std::span<const ir::Nest> nests, const codegen::Options& options,
                                   const std::vector<std::string>& targetFlags) {
  const std::string& symbolPrefix = options.symbolPrefix;
  codegen::Unit unit = codegen::generate(nests, options);
  unit.host += descriptorAccessors(unit, symbolPrefix);

  std::vector<Job> jobs{compileJob(unit.host, codegen::hostFlags(), targetFlags)};
  for (const codegen::InstructionSet& instructionSet : codegen::instructionSets())
    jobs.push_back(compileJob(unit.cpuKernels, instructionSet.flags, targetFlags));
  const Result<std::vector<std::string>> parts = runJobs(jobs);
  if (!parts)
    return parts.error();
  return embedAssembly(*parts, symbolPrefix);
}

} // namespace mdh::frontend
