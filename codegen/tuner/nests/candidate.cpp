#include "codegen/tuner/nests/candidate.h"

#include "codegen/codegen.h"
#include "codegen/schedule/ordering.h"
#include "codegen/tuner/command_text.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/drivers.h"

#include <cmath>
#include <dlfcn.h>
#include <fstream>
#include <sys/socket.h>
#include <unistd.h>

namespace mdh::tuner {
namespace {

namespace fs = std::filesystem;
using codegen::joined;

constexpr double shortestSample = 200e-6; ///< Calls are repeated until reading the clock does not count.
/// The threads of the candidate before still spin for a while, and would make the system put two of ours on one core.
constexpr int settlingMicroseconds = 600;

/// Thrown in the child.
struct Failure {
  Outcome outcome;
  std::string problem;
};

template <class Message> bool sendTo(int channel, const Message& message) {
  return send(channel, &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

template <class Message> bool receiveFrom(int channel, Message& message) {
  return recv(channel, &message, sizeof message, MSG_WAITALL) == sizeof message;
}

Reply failed(Outcome outcome, const std::string& problem) {
  Reply reply{outcome};
  problem.copy(reply.problem.data(), reply.problem.size() - 1);
  return reply;
}

/// Hundreds of kernels that will never run again stay out of the user's caches, and a killed compiler leaves nothing.
std::unique_ptr<runtime::Device> openDevice(const std::string& name, const fs::path& folder) {
  for (const char* variable : {"MDH_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"})
    setenv(variable, (folder / variable).c_str(), 1);
  if (name.starts_with("opencl")) // Drivers have caches of their own, and PoCL compiles twice to fill ours.
    setenv("MDH_CACHE_BYTES", "0", 1);
  setenv("TMPDIR", folder.c_str(), 1);
  setenv("MDH_DEVICE", name.c_str(), 1);
  const runtime::Settings settings = runtime::readProcessSettings();
  std::unique_ptr<runtime::Device> device = makeDriverDevice(settings);
  return device ? std::move(device) : std::make_unique<runtime::CpuDevice>(settings);
}

class Builder {
public:
  Builder(const Workbench& bench, const codegen::Tuning& tuning)
      : bench_(bench), device_(tuning.device), unit_(codegen::generateTrial(bench.workload.nest, tuning)),
        stem_(bench.folder / std::to_string(getpid())) {}

  const mdh_nest& load() const {
    const std::string library = stem_ + ".so", host = stem_ + "-host.c";
    std::ofstream(host) << unit_.host << "const mdh_nest* const mdh_candidate = &" << unit_.descriptors.front()
                        << ";\n";
    std::vector<std::string> words = joined(codegen::hostFlags(), {"-O0", "-shared", "-o", library, host});
    if (device_.api == codegen::Api::Cpu)
      words.insert(words.end(), {kernelObject(), "-lm"});
    compile(words);
    void* handle = dlopen(library.c_str(), RTLD_NOW);
    if (!handle)
      throw Failure{Outcome::NotBuilt, std::string("cannot be loaded: ") + dlerror()};
    fs::remove(host);
    fs::remove(library);
    return **static_cast<const mdh_nest* const*>(dlsym(handle, "mdh_candidate"));
  }

private:
  void compile(const std::vector<std::string>& words) const {
    if (const Ending ending = runAttached({joined({bench_.compiler, "-fPIC", "-w"}, words)}); !ending.problem.empty())
      throw Failure{Outcome::NotBuilt, "was not built: '" + bench_.compiler + "' " + ending.problem};
  }

  /// Candidates that differ only in the kernels' arguments share it.
  std::string kernelObject() const {
    const std::string object = bench_.folder / (codegen::hashOfText(bench_.compiler + unit_.cpuKernels) + ".o");
    if (fs::exists(object))
      return object;
    const std::vector<codegen::InstructionSet> sets = codegen::instructionSets();
    const auto set = std::ranges::find(sets, device_.vectorBytes, &codegen::InstructionSet::vectorBytes);
    if (set == sets.end())
      throw Failure{Outcome::NotBuilt, "was not built: no instruction set has such vectors; unset MDH_VECTOR_BYTES"};
    const std::string source = stem_ + "-kernels.c", draft = stem_ + ".o";
    std::ofstream(source) << unit_.cpuKernels;
    compile(joined(set->flags, {"-c", "-o", draft, source}));
    fs::remove(source);
    fs::rename(draft, object);
    return object;
  }

  const Workbench& bench_;
  const codegen::TunedDevice& device_;
  codegen::Unit unit_;
  std::string stem_;
};

class Runner {
public:
  Runner(const Workbench& bench, const codegen::Tuning& tuning)
      : device_(openDevice(bench.workload.device, bench.folder)), isGpu_(tuning.device.isGpu),
        expected_(fs::path(bench.workload.file).replace_extension("expected")),
        replica_(bench.workload, bench.inputs, Builder(bench, tuning).load()) {}

  Reply serve(Step step) {
    if (step == Step::Time || step == Step::FirstRun)
      return {.seconds = step == Step::Time ? time() : run(1)};
    if (step == Step::Save)
      replica_.saveResults(expected_);
    else if (const std::optional<std::string> difference = replica_.compareResults(expected_))
      throw Failure{Outcome::Wrong, "is wrong: " + *difference};
    return {};
  }

private:
  /// On a GPU the copies are the same for all candidates, and would only hide their differences.
  double run(std::int64_t calls) {
    const double start = now();
    double kernelSeconds = 0;
    for (std::int64_t call = 0; call < calls; ++call) {
      runtime::Report report;
      report.timed = isGpu_;
      if (const char* reason = device_->run(replica_.call(), report))
        throw Failure{Outcome::DoesNotFit, std::string("cannot run: ") + reason};
      kernelSeconds += report.kernelSeconds;
    }
    return (isGpu_ ? kernelSeconds : now() - start) / static_cast<double>(calls);
  }

  /// Of two samples the lower counts, since the first call finds cold caches and sleeping threads.
  double time() {
    usleep(settlingMicroseconds);
    std::vector<double> samples;
    for (const double start = now(); samples.empty() || now() - start < samplingSeconds;) {
      if (!replica_.isRepeatable())
        replica_.restore();
      const bool isBrief = replica_.isRepeatable() && !isGpu_ && !samples.empty() && samples.back() < shortestSample;
      samples.push_back(run(isBrief ? std::llround(shortestSample / std::max(samples.back(), 1e-8)) : 1));
    }
    std::ranges::sort(samples);
    return samples[(samples.size() - 1) / 2];
  }

  std::unique_ptr<runtime::Device> device_;
  bool isGpu_;
  fs::path expected_;
  Replica replica_;
};

int serve(const Workbench& bench, const codegen::Tuning& tuning, int channel) {
  // Never destroyed: the process ends with it, and a driver may not survive a failure.
  Runner* runner = nullptr;
  try {
    runner = new Runner(bench, tuning);
    sendTo(channel, Reply());
    for (Step step{}; receiveFrom(channel, step);)
      sendTo(channel, runner->serve(step));
  } catch (const Failure& failure) {
    sendTo(channel, failed(failure.outcome, failure.problem));
  } catch (const runtime::Error& error) {
    const std::string_view text = error.what();
    const bool isUnbuilt = text.find("cannot build") != std::string_view::npos;
    sendTo(channel,
           failed(isUnbuilt ? Outcome::NotBuilt : Outcome::Crashed, "failed on the device: " + tellingLineOf(text)));
  }
  return 0;
}

mdh_device_facts* toldFacts = nullptr;

} // namespace

Candidate::Candidate(const Workbench& bench, const codegen::Tuning& tuning)
    : process_([&](int channel) { return serve(bench, tuning, channel); }) {}

void Candidate::send(Step step) { sendTo(process_.channel(), step); }

Reply Candidate::receive() {
  Reply reply;
  const bool isAlive = receiveFrom(process_.channel(), reply);
  if (isAlive && reply.outcome != Outcome::NotBuilt)
    return reply;
  const std::string problem = isAlive ? reply.problem.data() : process_.wait(),
                    line = tellingLineOf(process_.messages());
  return failed(isAlive ? reply.outcome : Outcome::Crashed,
                (problem.empty() ? "ended early" : problem) + (line.empty() ? "" : ": " + line));
}

// A nest that launches nothing gets to see them.
mdh_device_facts factsOf(const std::string& device, const fs::path& folder) {
  mdh_device_facts facts{};
  Child child([&](int channel) {
    void* state = nullptr;
    mdh_nest nest{};
    nest.size = nest.buffer_size = nest.access_size = nest.overlap_check_size = nest.kernel_size = nest.launch_size =
        sizeof nest;
    nest.footprint_size = sizeof(mdh_footprint);
    nest.opencl_source = nest.cuda_source = "";
    nest.state = &state;
    toldFacts = &facts;
    nest.choose = [](mdh_value*, const mdh_device_facts* told, mdh_launch*) { return *toldFacts = *told, 0; };
    runtime::Call call(nest, nullptr);
    runtime::Report report;
    openDevice(device, folder).release()->run(call, report);
    return sendTo(channel, facts) ? 0 : 1;
  });
  constexpr double patienceSeconds = 120;
  if (const int channel = child.channel();
      !waitForAny({&channel, 1}, now() + patienceSeconds, 1) || !receiveFrom(channel, facts))
    throw std::runtime_error("cannot open the device '" + device + "': " + tellingLineOf(child.messages()));
  return facts;
}

} // namespace mdh::tuner
