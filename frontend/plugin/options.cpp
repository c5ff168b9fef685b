#include "frontend/plugin/options.h"

#include "codegen/bundle/bundle.h"
#include "ir/text.h"

#include <array>
#include <charconv>
#include <string_view>

namespace mdh::frontend {
namespace {

std::string emitIr(std::span<const ir::Nest> nests, const codegen::Options& options) {
  std::string text;
  for (const ir::Nest& nest : nests)
    text += (text.empty() ? "" : "\n") + ir::print(nest);
  for (const ir::Fusion& fusion : options.fusions)
    text += "\n" + ir::print(fusion.nest);
  return text;
}

template <codegen::Output Kind>
std::string emitGenerated(std::span<const ir::Nest> nests, const codegen::Options& options) {
  return codegen::emit(Kind, nests, options);
}

struct EmitKind {
  std::string_view name;
  Emitter emit; ///< Null for those that can fail, and have a flag of their own.
};

constexpr auto emitKinds = std::to_array<EmitKind>({
    {"ir", emitIr},
    {"schedule", emitGenerated<codegen::Output::Schedule>},
    {"opencl", emitGenerated<codegen::Output::OpenCl>},
    {"cpu", emitGenerated<codegen::Output::Cpu>},
    {"cuda", emitGenerated<codegen::Output::Cuda>},
    {"mlir", nullptr},
    {"bundle", nullptr},
});

Result<Emitter> findEmitter(const std::string& name) {
  std::string supported;
  for (const EmitKind& kind : emitKinds) {
    if (kind.name == name)
      return kind.emit;
    supported += (supported.empty() ? "" : ", ") + std::string(kind.name);
  }
  return Error{"'--emit=" + name + "' names no kind of output; choose one of " + supported};
}

std::optional<Error> checkCombination(const PluginOptions& options) {
  if (options.emitsAtfDirectives && options.emit != emitGenerated<codegen::Output::OpenCl> &&
      options.emit != emitGenerated<codegen::Output::Cuda>)
    return Error{"'--atf-directives' needs '--emit=opencl' or '--emit=cuda'"};
  if (options.mlirForm && !options.emitsMlir)
    return Error{"'--mlir-form' needs '--emit=mlir'"};
  if (options.emitsBundle && (options.output == "-" || options.output.empty()))
    return Error{"'--emit=bundle' writes a folder; name it with '-o'"};
  if (options.emitsBundle && !options.kernelOptimization.empty())
    return Error{"'--kernel-opt' does not apply to a bundle, whose CMakeLists.txt holds the kernels' flags; remove it"};
  if (!options.emitsBundle && !options.bundleRuntime.empty())
    return Error{"'--bundle-runtime' needs '--emit=bundle'"};
  if (options.bundleRuntime.starts_with('/') || !bundle::isPlainPath(options.bundleRuntime))
    return Error{"'--bundle-runtime=" + options.bundleRuntime +
                 "' is not a plain relative path; give the way from the bundle to the folder 'runtime'"};
  return std::nullopt;
}

std::optional<Error> readOption(const std::string& argument, PluginOptions& options) {
  const std::string value = argument.substr(argument.find('=') + 1);
  if (argument == "remarks") {
    options.remarks = true;
  } else if (argument.starts_with("analysis-seconds=")) {
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), options.analysisSeconds);
    if (error != std::errc() || *end != '\0' || options.analysisSeconds < 1)
      return Error{"'--" + argument + "' is not a time; give a whole number of seconds, at least 1"};
  } else if (argument.starts_with("output=")) {
    options.output = value;
  } else if (argument.starts_with("bundle-runtime=")) {
    options.bundleRuntime = value;
  } else if (argument.starts_with("kernel-opt=")) {
    if (value.size() != 1 || value < "0" || value > "3")
      return Error{"'--kernel-opt=" + value + "' names no level of optimisation; choose one of 0, 1, 2, 3"};
    options.kernelOptimization = "-O" + value;
  } else if (argument.starts_with("mlir-form=")) {
    if (value != "named" && value != "generic")
      return Error{"'--" + argument + "' names no form; choose one of named, generic"};
    options.mlirForm = value == "named" ? codegen::mlir::Form::Named : codegen::mlir::Form::Generic;
  } else if (argument.starts_with("emit=")) {
    const Result<Emitter> emitter = findEmitter(value);
    if (!emitter)
      return emitter.error();
    options.emit = *emitter;
    options.emitsBundle = value == "bundle";
    options.emitsMlir = value == "mlir";
  } else if (argument.starts_with("tuning=")) {
    if (value.empty())
      return Error{"'--tuning=' names no file; give the one that mdh-tune wrote"};
    options.tuningFile = value;
  } else if (argument == "tensor-cores") {
    options.usesTensorCores = true;
  } else if (argument == "allow-tf32") {
    options.allowsTf32 = true;
  } else if (argument == "atf-directives") {
    options.emitsAtfDirectives = true;
  } else {
    return Error{"unknown option '-fplugin-arg-mdh-" + argument +
                 "'; the plugin takes remarks, tuning=FILE, emit=KIND, atf-directives, output=FILE, "
                 "mlir-form=FORM, bundle-runtime=DIR, kernel-opt=N, tensor-cores, allow-tf32 and analysis-seconds=N"};
  }
  return std::nullopt;
}

} // namespace

Result<PluginOptions> parsePluginOptions(const std::vector<std::string>& arguments) {
  PluginOptions options;
  for (const std::string& argument : arguments)
    if (const std::optional<Error> error = readOption(argument, options))
      return *error;
  if (const std::optional<Error> error = checkCombination(options))
    return *error;
  return options;
}

} // namespace mdh::frontend
