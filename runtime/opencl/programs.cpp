#include "runtime/opencl/programs.h"

namespace mdh::runtime {
namespace {

std::string optionsFor(const KernelText& kernel, const OpenClDescription& device) {
  // Some drivers print warnings on the program's standard error.
  std::string options = "-w -DMDH_VECTOR_BYTES=" + std::to_string(device.facts.vector_bytes);
  if ((kernel.needs & MDH_NEEDS_EXACT_FLOAT_DIVISION) != 0)
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (!kernel.options.empty())
    options.append(" ").append(kernel.options);
  return options;
}

} // namespace

const OpenClKernel& OpenClPrograms::kernel(const Call& call, unsigned index) {
  const OpenClKernel* known = find(call.state(), index);
  return known != nullptr ? *known : build({call, index, call.nest().opencl_source});
}

const OpenClKernel* OpenClPrograms::find(const NestState& nest, unsigned index) const {
  const auto known = kernels_.find({&nest, index});
  return known != kernels_.end() ? &known->second : nullptr;
}

const OpenClKernel& OpenClPrograms::build(const KernelText& text) {
  OpenClKernel built;
  built.handle = cl::create("create kernel '" + text.name + "'", api_.releaseKernel, api_.createKernel, program(text),
                            text.name.c_str());
  built.limits.mostItems = static_cast<int64_t>(
      cl::query<size_t>(api_.getKernelWorkGroupInfo, built.handle.get(), device_.id, cl::kernelWorkGroupSize));
  built.limits.ownLocalBytes = static_cast<int64_t>(
      cl::query<uint64_t>(api_.getKernelWorkGroupInfo, built.handle.get(), device_.id, cl::kernelLocalMemSize));
  return kernels_.emplace(std::pair(text.nest, text.index), std::move(built)).first->second;
}

cl::Program OpenClPrograms::program(const KernelText& text) {
  const std::string options = optionsFor(text, device_);
  cl::Owned<cl::Program>& program = programs_[{text.nest, options}];
  if (program)
    return program.get();
  const ProgramKey key{.device = device_.identity, .options = options, .source = text.source};
  program = buildFromCache(key, options);
  if (program)
    return program.get();
  program = buildFromSource(text.source.c_str(), options);
  if (cache_.canStore())
    if (const std::string binary = binaryOf(program.get()); !binary.empty())
      cache_.store(key, binary);
  return program.get();
}

/// Null on a miss, and where the driver no longer takes the binary.
cl::Owned<cl::Program> OpenClPrograms::buildFromCache(const ProgramKey& key, const std::string& options) const {
  const std::optional<std::string> binary = cache_.load(key);
  if (!binary)
    return nullptr;
  const size_t size = binary->size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
  cl::Status status = cl::success;
  cl::Owned<cl::Program> program(
      api_.createProgramWithBinary(context_, 1, &device_.id, &size, &bytes, nullptr, &status), {api_.releaseProgram});
  if (status != cl::success ||
      api_.buildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr) != cl::success)
    return nullptr;
  return program;
}

cl::Owned<cl::Program> OpenClPrograms::buildFromSource(const char* source, const std::string& options) const {
  cl::Owned<cl::Program> program =
      cl::create("create a program", api_.releaseProgram, api_.createProgramWithSource, context_, 1U, &source, nullptr);
  const cl::Status status = api_.buildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr);
  if (status == cl::success)
    return program;
  std::string log = cl::queryText(api_.getProgramBuildInfo, program.get(), device_.id, cl::programBuildLog);
  log.erase(log.find_last_not_of('\n') + 1);
  throw Error("cannot build the kernels with '" + options + "': " + cl::explain(status) + "\n" + log);
}

/// Empty where the driver gives none: the program then just stays out of the cache.
std::string OpenClPrograms::binaryOf(cl::Program program) const {
  size_t size = 0;
  if (api_.getProgramInfo(program, cl::programBinarySizes, sizeof size, &size, nullptr) != cl::success || size == 0)
    return {};
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (api_.getProgramInfo(program, cl::programBinaries, sizeof bytes, &bytes, nullptr) != cl::success)
    return {};
  return binary;
}

} // namespace mdh::runtime
