#include "tests/property/compile.h"

#include "ir/support.h"

#include <fstream>
#include <ranges>

namespace mdh::property {
namespace {

/// The descriptors are hidden, so `dlsym` needs a table.
template <class Symbols> std::string tableOf(const std::string& type, const Symbols& descriptors) {
  std::string declarations;
  std::string entries;
  for (const std::string& descriptor : descriptors) {
    declarations.append("extern const struct mdh_").append(type).append(" ").append(descriptor) += ";\n";
    entries += "&" + descriptor + ", ";
  }
  return declarations + "const struct mdh_" + type + "* const mdh_test_" + type + "s[] = {" + entries + "0};\n";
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

std::string withWideIndex(std::string host) {
  const std::string narrow = "-DMDH_INDEX_BITS=32";
  MDH_CHECK(host.find(narrow) != std::string::npos, "no kernel is built with ", narrow);
  for (std::size_t at = 0; (at = host.find(narrow, at)) != std::string::npos;)
    host.replace(at, narrow.size(), "-DMDH_INDEX_BITS=64");
  return host;
}

} // namespace

Failure buildUnit(std::span<const ir::Nest> nests, const codegen::Options& options, const Toolchain& toolchain,
                  const std::filesystem::path& folder) {
  const codegen::Unit unit = codegen::generate(nests, options);
  std::ofstream(folder / "host.c") << (toolchain.forcesWideIndex ? withWideIndex(unit.host) : unit.host);
  std::ofstream(folder / "kernels.c") << unit.cpuKernels;
  std::ofstream(folder / "table.c") << tableOf("nest", unit.descriptors)
                                    << tableOf("region_nest", std::views::values(unit.regionDescriptors));

  std::vector<std::string> link{toolchain.compiler, "-shared", "-fPIC", "-o", folder / "unit.so", folder / "table.c"};
  const auto compile = [&](const char* source, std::string_view name, std::vector<std::string> command) {
    link.push_back((folder / name).replace_extension(".o"));
    command.insert(command.begin(), {toolchain.compiler, "-c", "-fPIC", "-o", link.back(), folder / source});
    return runProgram(command);
  };
  std::vector<std::string> hostFlags = codegen::hostFlags();
  std::vector<codegen::InstructionSet> sets = codegen::instructionSets();
  if (!toolchain.needsCpuKernels) {
    hostFlags.emplace_back("-Dvisibility(how)=weak"); // The missing kernels become null pointers.
    sets.clear();
  }
  if (Failure failure = compile("host.c", "host", hostFlags))
    return failure;
  for (const codegen::InstructionSet& set : sets)
    if (Failure failure = compile("kernels.c", set.name, flagsFor(set, toolchain)))
      return failure;
  link.emplace_back("-lm");
  return runProgram(link);
}

} // namespace mdh::property
