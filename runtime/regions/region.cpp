#include "runtime/regions/region.h"

#include "runtime/costs.h"
#include "runtime/cuda/presence.h"
#include "runtime/floating_point.h"
#include "runtime/regions/fusion_window.h"
#include "runtime/row_pointers.h"
#include "runtime/runtime.h"

#include <cstring>
#include <dlfcn.h>
#include <malloc.h>

namespace mdh::runtime {
namespace {

/// A number or a pointer that the call's site has read for the nest has a footprint of at most this size.
constexpr int64_t largestArgument = 16;

/// A program may bring its own `free` and leave `malloc_usable_size` to the C library, which then knows nothing.
bool knowsSizesOfBlocks() {
  static std::atomic<bool*> answer{nullptr};
  return makeOnce(answer, [] {
    const auto libraryOf = [](const char* symbol) {
      Dl_info info{};
      return dladdr(dlsym(RTLD_DEFAULT, symbol), &info) != 0 ? info.dli_fbase : nullptr;
    };
    return std::make_unique<bool>(libraryOf("free") != nullptr && libraryOf("free") == libraryOf("malloc_usable_size"));
  });
}

bool mayStartLongerCall(const mdh_region_nest& nest) {
  return std::ranges::any_of(std::span(nest.fusions, nest.fusion_count),
                             [](const mdh_fusion* fusion) { return fusion->outgrows_first != 0; });
}

/// Whether the original loop may overwrite what the footprints were computed from, and so go beyond them.
bool mayOutgrowFootprints(const Call& call, const mdh_region_nest& nest) {
  std::vector<Span> written, deciding;
  for (unsigned i = 0; i < call.accesses().size(); ++i) {
    if (call.footprints()[i].active == 0)
      continue;
    const Span span = byteSetOf(call, i).span();
    if (call.accesses()[i].use != MDH_READ)
      written.push_back(span);
    else if (span.size() <= largestArgument)
      deciding.push_back(span);
  }
  if (nest.inspect_prepare != nullptr)
    forEachInspected(nest.inspect_prepare, call.values(), [&](Span bytes, unsigned) { deciding.push_back(bytes); });
  return std::ranges::any_of(deciding, [&](const Span& read) {
    return std::ranges::any_of(written, [&](const Span& span) { return span.meets(read); });
  });
}

} // namespace

template <class Action> void Region::withStages(Action action) {
  const DefaultFloatingPoint modes;
  action(*stages_);
  is_busy = stages_->isIdle() ? 0 : 1;
}

template <class Action>
void Region::onHost(const ProgramArrays& arrays, unsigned reader, mdh_inspect* inspect, mdh_value* values,
                    Action action) {
  if (arrays.needShadows(reader)) {
    arrays.withShadows(reader, values, action, inspect, [this](Span bytes, unsigned use) { touch(bytes, use); });
    return;
  }
  touchInspected(inspect, values);
  action();
}

void Region::touchInspected(mdh_inspect* inspect, const mdh_value* values) {
  if (inspect != nullptr && is_busy != 0)
    forEachInspected(inspect, values, [this](Span bytes, unsigned use) { touch(bytes, use); });
}

bool Region::begin(mdh_call& notes, Span results, const mdh_region_nest& nest, const mdh_value* arguments) {
  if (!runtime_.mayDefer())
    return runtime_.begin(notes, *nest.nest, arguments);
  // A tiny call gains nothing from a GPU or from tiles, and fusing it costs more than it saves.
  const bool mayGoAlone = is_busy == 0 && runtime_.mayUseCpu() &&
                          (nest.fusion_count == 0 || (runtime_.choosesDevices() && !mayStartLongerCall(nest)));
  if (mayGoAlone && runtime_.repeatIfBrief(*nest.nest, arguments, cost::tinyWork))
    return true;
  const auto runAlone = [&] {
    finish();
    return runtime_.begin(notes, *nest.nest, arguments);
  };

  const int64_t start = runtime_.startClock();
  auto call = std::make_unique<Call>(*nest.nest, arguments);
  const bool hasRows = call->rowBuffers().size() != 0;
  // Only a device with its own memory repays the search for exact footprints.
  if (nest.survey_reads_rows != 0 || ((hasRows || call->mayBeRough()) && runtime_.staysOnCpu()))
    return runAlone();
  const DefaultFloatingPoint modes;
  touchInspected(nest.inspect_survey, call->values());
  const cu::Driver* const cuda = loadedCudaDriver();
  const ProgramArrays arrays = cuda != nullptr ? ProgramArrays(*cuda, *nest.nest, arguments) : ProgramArrays();
  Device* const owner = runtime_.deviceFor(arrays);
  std::optional<RowPointers> rows;
  if (hasRows && !rows.emplace(*call).placeWithoutCopies([this](Span table) { touch(table, MDH_READ); }))
    return runAlone();
  const Fallback fallback = prepare(*call, nest, arrays, owner != nullptr ? *owner : runtime_.device());
  if (rows && (fallback || rows->checkFootprints() != nullptr || !rows->footprintsLieInRows()))
    return runAlone();
  if (fallback) {
    if (owner != nullptr)
      arrays.requireHostForLoop(describe(fallback, *nest.nest));
    if (fallback.overlap != nullptr && owner == nullptr)
      handToLoop(*call, nest);
    else
      finish();
    Runtime::fallBack(notes, *nest.nest, fallback, start);
    return false;
  }
  if (mayGoAlone && owner == nullptr && is_busy == 0 && call->work() < cost::tinyWork)
    return runAlone();
  submit(nest, std::move(call), arrays, results);
  return true;
}

Fallback Region::prepare(Call& call, const mdh_region_nest& nest, const ProgramArrays& arrays, Device& device) {
  const char* reason = nullptr;
  onHost(arrays, MDH_PREPARE_READS, nest.inspect_prepare, call.values(), [&] { reason = call.prepare(); });
  if (reason != nullptr)
    return {.reason = reason};
  SmallArray<Span, 64> spans(call.buffers().size());
  if (!findBufferSpans(call, spans.data()))
    return {.reason = extentTooLarge};
  if (const Fallback overlap = checkOverlaps(call))
    return overlap;
  return {.reason = device.whyUnfit(call)};
}

void Region::handToLoop(const Call& call, const mdh_region_nest& nest) {
  if (is_busy == 0)
    return;
  if (mayOutgrowFootprints(call, nest)) {
    finish();
    return;
  }
  withStages([&](Stage& stages) { touchFootprints(stages, call); });
  touchInspected(nest.inspect_epilogue, call.values());
}

void Region::submit(const mdh_region_nest& nest, std::unique_ptr<Call> call, const ProgramArrays& arrays,
                    Span results) {
  if (!stages_)
    stages_ = makeFusionWindow(runtime_.makeStage());
  const auto epilogue = nest.nest->epilogue;
  const unsigned valueCount = epilogue != nullptr ? nest.nest->value_count : 0;
  SmallArray<mdh_value, 256> values(valueCount);
  std::copy_n(call->values(), valueCount, values.data());
  bool usesResults = false;
  for (const mdh_buffer& buffer : call->buffers())
    usesResults = usesResults || (buffer.is_scratch == 0 && results.meets(spanAt(call->pointerOf(buffer), 1)));

  allowed_ = {};
  withStages([&](Stage& stages) {
    stages.submit({.nest = &nest, .call = std::move(call), .locations = {nest.nest->location}});
  });
  if (usesResults) {
    touch(results, MDH_READ);
    forget(results);
  }
  if (epilogue != nullptr)
    onHost(arrays, MDH_EPILOGUE_READS, nest.inspect_epilogue, values.data(), [&] { epilogue(values.data()); });
}

Span Region::touch(Span bytes, unsigned use) {
  if (is_busy == 0 || bytes.empty())
    return allAddresses;
  Span allowed{};
  withStages([&](Stage& stages) { allowed = stages.touch(bytes, use); });
  const size_t kind = use == MDH_READ ? 0 : 1;
  allowed_[kind][oldest_[kind]++ % rememberedSpans] = allowed;
  return allowed;
}

void Region::touchString(const char* string) {
  while (string != nullptr && is_busy != 0) {
    const Span start = spanAt(string, 1);
    const auto current = static_cast<size_t>(touch(start, MDH_READ).end - start.begin);
    if (strnlen(string, current) < current)
      return;
    string += current;
  }
}

void Region::release(void* block, bool keepsContents) {
  if (block == nullptr || is_busy == 0)
    return;
  if (!knowsSizesOfBlocks()) {
    finish();
    return;
  }
  const Span bytes = spanAt(block, malloc_usable_size(block));
  if (keepsContents)
    touch(bytes, MDH_READ);
  forget(bytes);
}

void Region::forget(Span bytes) {
  if (is_busy != 0 && !bytes.empty())
    withStages([&](Stage& stages) { stages.forget(bytes); });
}

void Region::wait() {
  if (is_busy != 0)
    withStages([](Stage& stages) { stages.wait(); });
}

void Region::finish() {
  if (is_busy != 0)
    withStages([](Stage& stages) { stages.finish(); });
}

} // namespace mdh::runtime
