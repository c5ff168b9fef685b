// Draws nests, sizes and schedules, and compares the device that MDH_DEVICE names with the interpreter.
#include "ir/text.h"
#include "tests/property/call.h"
#include "tests/property/compile.h"
#include "tests/property/slices.h"

#include <dlfcn.h>
#include <getopt.h>
#include <mdh/abi.h>

#include <array>
#include <charconv>
#include <fstream>

namespace mdh::property {
namespace {

namespace fs = std::filesystem;

constexpr int skipped = 77; ///< For CTest.
constexpr std::uint64_t nestsPerUnit = 16;

constexpr const char* usage = R"(usage: [MDH_DEVICE=... MDH_ISA=...] property-tests [options]
  --seed N          the first nest; the others count up from it (1)
  --count N         how many nests (16)
  --schedules N     the seed of the schedules, or 0 for the default ones (0)
  --operators       draw users' operators, scans and scatters
  --rows            draw stencils with borders, and loops along rows
  --lanes           draw control flow, gathers and arrays of structs
  --slices          run in slices, with the baseline kernels, and check their envelopes
  --calls N         calls of each nest, each with its own sizes (6)
  --points N        the most points of one call (20000)
  --cc PROGRAM      the C compiler (cc)
  --oclgrind FILE   run on this Oclgrind ICD library, and fail on a race or stray access
  --keep FOLDER     leave the generated sources and the traces there
  --configurations  draw those schedules from the tuner's space
  --wide-index      make a GPU index in 64 bits
  --print           print the nests and stop
  --print-cuda      print their CUDA kernels and stop
)";

struct Settings {
  std::uint64_t seed = 1, count = 16, schedules = 0, calls = 6, points = 20000;
  std::string compiler = "cc", oclgrind, keep;
  bool printsNests = false, printsCuda = false, hasWideIndex = false, hasOperators = false;
  bool drawsConfigurations = false, hasRows = false, triesLanes = false, runsSlices = false;

  Family family() const {
    return hasOperators ? Family::Operators : hasRows ? Family::Rows : triesLanes ? Family::Lanes : Family::Basic;
  }
  codegen::Options options() const {
    return {.randomSchedules = schedules, .drawsConfigurations = drawsConfigurations};
  }
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string contentsOf(const fs::path& file) {
  std::ifstream in(file);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::optional<Settings> parseSettings(int count, char** words) {
  Settings settings;
  const std::array numbers{&settings.seed, &settings.count, &settings.schedules, &settings.calls, &settings.points};
  const std::array texts{&settings.compiler, &settings.oclgrind, &settings.keep};
  const std::array flags{&settings.printsNests,  &settings.printsCuda,          &settings.hasWideIndex,
                         &settings.hasOperators, &settings.drawsConfigurations, &settings.hasRows,
                         &settings.triesLanes,   &settings.runsSlices};
  const option options[] = {{"seed", 1, nullptr, 0},
                            {"count", 1, nullptr, 0},
                            {"schedules", 1, nullptr, 0},
                            {"calls", 1, nullptr, 0},
                            {"points", 1, nullptr, 0},
                            {"cc", 1, nullptr, 0},
                            {"oclgrind", 1, nullptr, 0},
                            {"keep", 1, nullptr, 0},
                            {"print", 0, nullptr, 0},
                            {"print-cuda", 0, nullptr, 0},
                            {"wide-index", 0, nullptr, 0},
                            {"operators", 0, nullptr, 0},
                            {"configurations", 0, nullptr, 0},
                            {"rows", 0, nullptr, 0},
                            {"lanes", 0, nullptr, 0},
                            {"slices", 0, nullptr, 0},
                            {}};
  for (int found = 0, code = 0; (code = getopt_long(count, words, "", options, &found)) != -1;) {
    const auto which = static_cast<std::size_t>(found);
    if (code != 0)
      return std::nullopt;
    if (optarg == nullptr)
      *flags.at(which - numbers.size() - texts.size()) = true;
    else if (which >= numbers.size())
      *texts.at(which - numbers.size()) = optarg;
    else if (const auto [end, error] = std::from_chars(optarg, optarg + std::strlen(optarg), *numbers.at(which));
             error != std::errc() || *end != '\0')
      return std::nullopt;
  }
  return optind == count && settings.points <= mostPoints ? std::optional(settings) : std::nullopt;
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
                              .needsCpuKernels = !device.starts_with("opencl") && !device.starts_with("cuda"),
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
      if (!settings_.keep.empty())
        std::ofstream(scratch_ / "traces", std::ios::app) << contentsOf(scratch_ / "trace");
    }
    return failures;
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
      if (Failure failure = compare(problem, *table[position], sliced, expected, Call(problem, number, points), number))
        return failure;
    }
    return std::nullopt;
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
    for (const char* name :
         {"MDH_DEVICE", "MDH_ISA", "MDH_VECTOR_BYTES", "MDH_THREADS", "MDH_AS_GPU", "MDH_CACHE_BYTES"})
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
              << "\n\n";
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
  if (settings.keep.empty())
    fs::remove_all(scratch);
  std::cout << failures << " of " << settings.count << " nests failed.\n";
  return failures == 0 ? 0 : 1;
}

} // namespace
} // namespace mdh::property

int main(int count, char** words) {
  if (const auto settings = mdh::property::parseSettings(count, words))
    return mdh::property::runAll(*settings, words[0]);
  std::cerr << mdh::property::usage << "--points may be at most " << mdh::property::mostPoints << ".\n";
  return 2;
}
