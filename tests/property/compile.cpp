#include "tests/property/compile.h"

#include <fstream>

namespace mdh::property {
namespace {

/// The descriptors are hidden, so `dlsym` needs a table.
std::string tableOf(const codegen::Unit& unit) {
  std::string declarations;
  std::string entries;
  for (const std::string& descriptor : unit.descriptors) {
    declarations += "extern const struct mdh_nest " + descriptor + ";\n";
    entries += "&" + descriptor + ", ";
  }
  return "struct mdh_nest;\n" + declarations + "const struct mdh_nest* const mdh_test_nests[] = {" + entries + "};\n";
}

std::vector<std::string> flagsFor(const codegen::InstructionSet& set, const Toolchain& toolchain) {
  const std::string width = "-DMDH_VECTOR_BYTES=";
  std::vector<std::string> flags = set.flags;
  if (!toolchain.instructionSet.empty() && set.name != toolchain.instructionSet) {
    flags.emplace_back("-O0");
  } else if (!toolchain.vectorBytes.empty()) {
    std::erase_if(flags, [&](const std::string& flag) { return flag.starts_with(width); });
    flags.insert(flags.end(), {width + toolchain.vectorBytes, "-Wno-psabi"});
  }
  return flags;
}

} // namespace

Failure buildUnit(std::span<const ir::Nest> nests, const codegen::Options& options, const Toolchain& toolchain,
                  const std::filesystem::path& folder) {
  const codegen::Unit unit = codegen::generate(nests, options);
  std::ofstream(folder / "host.c") << unit.host;
  std::ofstream(folder / "kernels.c") << unit.cpuKernels;
  std::ofstream(folder / "table.c") << tableOf(unit);
  std::ofstream(folder / "kernels.cl") << codegen::emit(codegen::Output::OpenCl, nests, options);

  std::vector<std::string> link{toolchain.compiler, "-shared", "-fPIC", "-o", folder / "unit.so", folder / "table.c"};
  const auto compile = [&](const char* source, std::string_view name, std::vector<std::string> command) {
    link.push_back((folder / name).replace_extension(".o"));
    command.insert(command.begin(), {toolchain.compiler, "-c", "-fPIC", "-o", link.back(), folder / source});
    return runProgram(command);
  };
  if (Failure failure = compile("host.c", "host", codegen::hostFlags()))
    return failure;
  for (const codegen::InstructionSet& set : codegen::instructionSets())
    if (Failure failure = compile("kernels.c", set.name, flagsFor(set, toolchain)))
      return failure;
  link.emplace_back("-lm");
  return runProgram(link);
}

} // namespace mdh::property
