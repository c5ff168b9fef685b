// Draws nests, sizes and schedules, and compares the device that MDH_DEVICE names with the interpreter.
#include "ir/text.h"
#include "tests/property/call.h"
#include "tests/property/compile.h"
#include "tests/property/settings.h"
#include "tests/property/slices.h"

#include <dlfcn.h>
#include <mdh/abi.h>

#include <fstream>

namespace mdh::property {
namespace {

namespace fs = std::filesystem;

constexpr int skipped = 77; ///< For CTest.
constexpr std::uint64_t nestsPerUnit = 16;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool isList(const std::string& device) { return device.find(',') != std::string::npos; }

std::string contentsOf(const fs::path& file) {
  std::ifstream in(file);
  return {std::istreambuf_iterator<char>(in), {}};
}

bool machineHas([[maybe_unused]] const std::string& instructionSet) {
#ifdef __x86_64__
  if (instructionSet == "avx2")
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (instructionSet == "avx512")
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
  return !instructionSet.starts_with("avx");
}

class Session {
public:
  Session(Settings settings, std::string program, fs::path scratch)
      : settings_(std::move(settings)), program_(std::move(program)), scratch_(std::move(scratch)) {
    setenv("MDH_DEVICE", "cpu", 0);
    setenv("MDH_TRACE", (scratch_ / "trace").c_str(), 1);
    setenv("MDH_CACHE_DIR", (scratch_ / "cache").c_str(), 1);
    setenv("POCL_CACHE_DIR", (scratch_ / "pocl").c_str(), 1);
    if (!settings_.oclgrind.empty()) {
      fs::create_directories(scratch_ / "vendors");
      std::ofstream(scratch_ / "vendors/oclgrind.icd") << settings_.oclgrind << '\n';
      setenv("OCL_ICD_VENDORS", (scratch_ / "vendors").c_str(), 1);
      setenv("OCLGRIND_DATA_RACES", "1", 1);
      setenv("OCLGRIND_MAX_ERRORS", "3", 1);
      setenv("OCLGRIND_LOG", (scratch_ / "oclgrind").c_str(), 1);
    }
  }

  /// Returns how many of these nests fail.
  int check(std::uint64_t seed, std::uint64_t count) const {
    std::vector<Problem> problems;
    std::vector<ir::Nest> nests;
    nests.reserve(count);
    for (std::uint64_t next = 0; next < count; ++next)
      nests.push_back(problems.emplace_back(drawProblem(seed + next, settings_.family())).nest);
    const fs::path folder = scratch_ / ("nests-" + std::to_string(seed) + "-" + std::to_string(seed + count - 1));
    fs::create_directories(folder);
    const std::string device = variable("MDH_DEVICE");
    const Toolchain toolchain{.compiler = settings_.compiler,
                              .instructionSet = variable("MDH_ISA"),
                              .vectorBytes = variable("MDH_VECTOR_BYTES"),
                              .needsCpuKernels =
                                  isList(device) || (!device.starts_with("opencl") && !device.starts_with("cuda")),
                              .forcesWideIndex = settings_.hasWideIndex};
    if (!settings_.keep.empty())
      runInChild([&] {
        std::ofstream(folder / "kernels.cl") << codegen::emit(codegen::Output::OpenCl, nests, settings_.options());
        std::ofstream(folder / "kernels.cu") << codegen::emit(codegen::Output::Cuda, nests, settings_.options());
        return Failure();
      });
    codegen::Options options = settings_.options();
    for (std::size_t position = 0; position < count && settings_.runsSlices; ++position)
      options.regionNests.insert(position);
    int failures = 0;
    if (const Failure failure = runInChild([&] { return buildUnit(nests, options, toolchain, folder); })) {
      for (std::uint64_t next = 0; count > 1 && next < count; ++next)
        failures += check(seed + next, 1);
      if (failures == 0)
        report(problems[0], "building " + folder.filename().string() + ": " + *failure);
      return std::max(failures, 1);
    }
    for (std::size_t position = 0; position < count; ++position) {
      fs::remove(scratch_ / "call");
      if (const Failure failure = runInChild([&] { return run(problems[position], folder / "unit.so", position); })) {
        report(problems[position], contentsOf(scratch_ / "call") + *failure);
        ++failures;
      }
      std::ofstream(scratch_ / "traces", std::ios::app) << contentsOf(scratch_ / "trace");
    }
    return failures;
  }

  /// A run on several devices, or on a tight one, proves nothing unless some call was cut. Likewise for tensor cores.
  bool provesItsPoint() const {
    const std::string device = variable("MDH_DEVICE");
    bool proves = true;
    const auto expect = [&](const char* claim, const std::function<bool(const std::string&)>& test) {
      std::ifstream traces(scratch_ / "traces");
      int calls = 0, found = 0;
      for (std::string line; std::getline(traces, line); ++calls)
        found += test(line) ? 1 : 0;
      std::cout << found << " of " << calls << " calls " << claim << ".\n";
      proves = proves && found > 0;
    };
    const auto has = [](const std::string& line, const char* word) { return line.find(word) != std::string::npos; };
    if (settings_.isTight || isList(device))
      expect("ran in pieces", [&](const std::string& line) {
        return settings_.isTight ? has(line, "streamed_pieces") : !has(line, "unsplit") && !has(line, "seq");
      });
    if (settings_.hasProducts && device.starts_with("cuda"))
      expect("ran on tensor cores", [&](const std::string& line) { return has(line, "matrix"); });
    return proves;
  }

private:
  Failure run(const Problem& problem, const fs::path& library, std::size_t position) const {
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    const auto* table =
        static_cast<const mdh_nest* const*>(handle != nullptr ? dlsym(handle, "mdh_test_nests") : nullptr);
    if (table == nullptr)
      return dlerror();
    const auto* regionTable = static_cast<const mdh_region_nest* const*>(dlsym(handle, "mdh_test_region_nests"));
    const mdh_region_nest* sliced = settings_.runsSlices ? regionTable[position] : nullptr;
    fs::remove(scratch_ / "trace");
    fs::remove(scratch_ / "oclgrind");
    for (std::uint64_t number = 0; number < settings_.calls; ++number) {
      // Small calls come first, because their failures are the easiest to read.
      const std::uint64_t points = settings_.points / (3 * number < settings_.calls ? 64 : number % 2 == 0 ? 8 : 1);
      const Call expected(problem, number, points);
      std::ofstream(scratch_ / "call") << "with " << expected.parameters() << ":\n";
      const auto check = [&] {
        return compare(problem, *table[position], sliced, expected, Call(problem, number, points), number);
      };
      if (Failure failure = settings_.isTight ? runTightly(expected, check) : check())
        return failure;
    }
    return std::nullopt;
  }

  /// The runtime reads its variables once, and ends the process where no pieces fit.
  Failure runTightly(const Call& call, const std::function<Failure()>& check) const {
    const Failure failure = runInChild([&] {
      setenv("MDH_DEVICE_MEMORY", std::to_string((call.dataBytes() / 3) + 1).c_str(), 1);
      return std::freopen((scratch_ / "errors").c_str(), "w", stderr) != nullptr ? check() : "cannot write errors";
    });
    const std::string errors = contentsOf(scratch_ / "errors");
    return !failure || errors.find("cannot run in pieces") != std::string::npos ? Failure() : errors + *failure;
  }

  Failure compare(const Problem& problem, const mdh_nest& descriptor, const mdh_region_nest* sliced,
                  const Call& expected, const Call& actual, std::uint64_t number) const {
    const ir::Outcome outcome = ir::interpret(problem.nest, expected.arguments());
    if (outcome.kind == ir::Outcome::Kind::Fault)
      return "the drawn nest is faulty: " + outcome.reason;
    if (sliced != nullptr && outcome.kind == ir::Outcome::Kind::Done) {
      const Failure failure = runInSlices(*sliced, actual, static_cast<std::int64_t>(1 + (number % 3)));
      return failure ? failure : actual.differenceFrom(expected);
    }
    std::vector<mdh_value> arguments(actual.arguments().size());
    static_assert(sizeof(mdh_value) == sizeof(ir::Argument));
    std::memcpy(arguments.data(), actual.arguments().data(), actual.arguments().size_bytes());
    mdh_call call;
    const bool fellBack = mdh1_begin(&call, &descriptor, arguments.data()) != 0;
    if (fellBack)
      mdh1_end(&call);
    if (fellBack != (outcome.kind == ir::Outcome::Kind::Declined))
      return fellBack ? "it fell back; the trace is\n" + contentsOf(scratch_ / "trace")
                      : "it ran despite: " + outcome.reason;
    if (const std::string log = contentsOf(scratch_ / "oclgrind"); !log.empty())
      return "Oclgrind reports\n" + log;
    return actual.differenceFrom(expected);
  }

  void report(const Problem& problem, const std::string& failure) const {
    std::cout << "FAILED seed " << problem.seed << ' ' << failure << "\n\n" << ir::print(problem.nest) << '\n';
    runInChild([&] {
      std::cout << codegen::emit(codegen::Output::Schedule, {&problem.nest, 1}, settings_.options());
      return Failure();
    });
    std::cout << "\nTo repeat it:";
    for (const char* name : {"MDH_DEVICE", "MDH_ISA", "MDH_VECTOR_BYTES", "MDH_THREADS", "MDH_AS_GPU",
                             "MDH_CACHE_BYTES", "MDH_WEIGHTS", "CUDA_EMULATOR_DEVICES"})
      if (!variable(name).empty())
        std::cout << ' ' << name << '=' << variable(name);
    if (variable("LD_LIBRARY_PATH").find("cuda-emulator") != std::string::npos)
      std::cout << ' ' << fs::path(program_).replace_filename("mdh-cuda-emulator").string();
    std::cout << ' ' << program_ << " --seed " << problem.seed << " --count 1 --schedules " << settings_.schedules
              << " --calls " << settings_.calls << " --points " << settings_.points << " --cc " << settings_.compiler
              << (settings_.oclgrind.empty() ? "" : " --oclgrind ") << settings_.oclgrind
              << (settings_.hasWideIndex ? " --wide-index" : "") << (settings_.hasOperators ? " --operators" : "")
              << (settings_.hasRows ? " --rows" : "") << (settings_.triesLanes ? " --lanes" : "")
              << (settings_.drawsConfigurations ? " --configurations" : "") << (settings_.runsSlices ? " --slices" : "")
              << (settings_.isTight ? " --tight" : "") << (settings_.hasProducts ? " --products" : "") << "\n\n";
  }

  Settings settings_;
  std::string program_;
  fs::path scratch_;
};

fs::path makeScratch(const Settings& settings) {
  if (!settings.keep.empty()) {
    fs::create_directories(settings.keep);
    return fs::absolute(settings.keep);
  }
  std::string pattern = fs::temp_directory_path() / "mdh-property-XXXXXX";
  MDH_CHECK(mkdtemp(pattern.data()) != nullptr, "cannot create ", pattern);
  return pattern;
}

void print(const Settings& settings) {
  std::vector<ir::Nest> nests;
  for (std::uint64_t next = 0; next < settings.count; ++next)
    nests.push_back(drawProblem(settings.seed + next, settings.family()).nest);
  if (settings.printsNests)
    for (const ir::Nest& nest : nests)
      std::cout << ir::print(nest);
  if (settings.printsCuda)
    std::cout << codegen::emit(codegen::Output::Cuda, nests, settings.options());
}

int runAll(const Settings& settings, const char* program) {
  if (settings.printsNests || settings.printsCuda) {
    print(settings);
    return 0;
  }
  if (!machineHas(variable("MDH_ISA"))) {
    std::cout << "This machine lacks " << variable("MDH_ISA") << ".\n";
    return skipped;
  }
  const fs::path scratch = makeScratch(settings);
  const Session session(settings, program, scratch);
  int failures = 0;
  for (std::uint64_t done = 0; done < settings.count; done += nestsPerUnit)
    failures += session.check(settings.seed + done, std::min(nestsPerUnit, settings.count - done));
  const bool provesNothing = !session.provesItsPoint();
  if (settings.keep.empty())
    fs::remove_all(scratch);
  std::cout << failures << " of " << settings.count << " nests failed.\n";
  return failures == 0 && !provesNothing ? 0 : 1;
}

} // namespace
} // namespace mdh::property

int main(int count, char** words) {
  if (const auto settings = mdh::property::parseSettings(count, words))
    return mdh::property::runAll(*settings, words[0]);
  std::cerr << mdh::property::usage << "--points may be at most " << mdh::property::mostPoints << ".\n";
  return 2;
}
