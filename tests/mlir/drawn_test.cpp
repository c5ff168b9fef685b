// Drawn nests go through MLIR's own tools, and must leave every byte as the interpreter does.
#include "codegen/mlir/export.h"
#include "codegen/print/text.h"
#include "ir/text.h"
#include "tests/property/call.h"
#include "tests/property/process.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace mdh::property {
namespace {

using codegen::mlir::Export;
using codegen::mlir::Form;

std::uint64_t numberIn(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
}

std::string typeInC(ir::Scalar scalar) {
  if (ir::isFloat(scalar))
    return scalar == ir::Scalar::F32 ? "float" : "double";
  return scalar == ir::Scalar::Bool ? "_Bool" : "int" + std::to_string(8 * ir::sizeOf(scalar)) + "_t";
}

/// `run_N` takes the interpreter's arguments.
std::string callerOf(const ir::Nest& nest, const Export::Function& function, std::size_t number) {
  std::vector<std::string> types, values;
  for (const std::size_t at : function.arguments) {
    const bool isScalar = at < nest.parameters.size();
    const std::string slot = "arguments[" + std::to_string(at) + ']';
    types.push_back(isScalar ? typeInC(nest.parameters[at]->type.scalar) : "Memref*");
    values.push_back(isScalar ? "*(" + types.back() + "*)&" + slot : "&(Memref){0, " + slot + ", 0, 0, 1}");
  }
  return "void function_" + std::to_string(number) + '(' + codegen::join(types) + ") __asm__(" +
         codegen::stringLiteral("_mlir_ciface_" + function.name) + ");\nvoid run_" + std::to_string(number) +
         "(void** arguments) { function_" + std::to_string(number) + '(' + codegen::join(values) + "); }\n";
}

Failure compare(const Problem& problem, const std::string& library, std::size_t number) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr)
    return dlerror();
  const auto run = reinterpret_cast<void (*)(const void*)>(dlsym(handle, ("run_" + std::to_string(number)).c_str()));
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const Call expected(problem, seed, 30 << seed), actual(problem, seed, 30 << seed);
    if (ir::interpret(problem.nest, expected.arguments()).kind != ir::Outcome::Kind::Done)
      continue;
    run(actual.arguments().data());
    if (const Failure difference = actual.differenceFrom(expected))
      return "with " + expected.parameters() + ": " + *difference;
  }
  return std::nullopt;
}

class DrawnNests : public testing::TestWithParam<std::tuple<Family, Form>> {};

TEST_P(DrawnNests, MatchTheInterpreter) {
  const auto [family, form] = GetParam();
  const std::uint64_t count = numberIn("MLIR_TEST_COUNT", 12);
  const std::uint64_t first = numberIn("MLIR_TEST_SEED", 1) + (form == Form::Generic ? count : 0);
  std::vector<Problem> problems;
  std::vector<ir::Nest> nests;
  for (std::uint64_t seed = first; seed < first + count; ++seed)
    nests.push_back(problems.emplace_back(drawProblem(seed, family)).nest);
  const Export exported = codegen::mlir::exportNests(nests, form);

  const std::string stem = testing::TempDir() + "mdh-mlir-" + std::to_string(getpid());
  std::filesystem::create_directory(stem);
  std::ofstream(stem + "/nests.mlir") << exported.text;
  std::string callers =
      "#include <stdint.h>\ntypedef struct { void *block, *data; long offset, size, stride; } Memref;\n";
  std::vector<std::size_t> accepted;
  for (std::size_t at = 0; at < nests.size(); ++at)
    if (exported.functions[at].obstacle.empty())
      callers += callerOf(nests[at], exported.functions[at], accepted.emplace_back(at));
  std::ofstream(stem + "/callers.c") << callers;
  const std::string library = stem + "/nests-" + std::to_string(first) + ".so";
  ASSERT_EQ(
      runProgram({MDH_COMPILE_MLIR, stem + "/nests.mlir", stem + "/callers.c", "-shared", "-fPIC", "-o", library}),
      std::nullopt);

  EXPECT_GE(accepted.size(), count / (family == Family::Operators ? 12 : 2));
  for (const std::size_t at : accepted)
    EXPECT_EQ(runInChild([&] { return compare(problems[at], library, at); }), std::nullopt)
        << "seed " << problems[at].seed << '\n'
        << ir::print(nests[at]);
  std::cout << accepted.size() << " of " << count << " nests were exported.\n";
  std::filesystem::remove_all(stem);
}

INSTANTIATE_TEST_SUITE_P(Mlir, DrawnNests,
                         testing::Combine(testing::Values(Family::Basic, Family::Operators, Family::Rows,
                                                          Family::Lanes),
                                          testing::Values(Form::Named, Form::Generic)));

} // namespace
} // namespace mdh::property
