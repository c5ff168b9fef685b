#include "runtime/cuda/program_arrays.h"

#include "runtime/cuda/presence.h"
#include "runtime/floating_point.h"
#include "runtime/row_table.h"

#include <sys/auxv.h>
#include <unistd.h>

namespace mdh::runtime {
namespace {

constexpr const char* managedCure = "allocate it with cudaMallocManaged";

/// Asking the driver takes longer than a tiny nest. The program's variables and its first heap can at most be pinned,
/// which matters only with a stream.
bool mayMatter(const void* address) {
  return reinterpret_cast<uintptr_t>(address) < getauxval(AT_PHDR) || address >= sbrk(0) || programStream() != nullptr;
}

/// An older descriptor does not tell, so it is taken to read whatever it can.
unsigned hostUsesOf(const mdh_nest& nest, unsigned buffer) {
  const auto has = [&](size_t offset) { return nest.size >= offset + sizeof(void*); };
  if (has(offsetof(mdh_nest, host_uses)))
    return nest.host_uses != nullptr ? nest.host_uses[buffer] : 0;
  const bool isPrepareBlind = has(offsetof(mdh_nest, argument_roles)) && nest.argument_roles != nullptr;
  return (isPrepareBlind ? 0 : MDH_PREPARE_READS) | (nest.epilogue != nullptr ? MDH_EPILOGUE_READS : 0);
}

template <class Action> void located(const mdh_nest& nest, Action action) {
  try {
    action();
  } catch (const LostResults&) {
    throw;
  } catch (const Error& error) {
    throw Error(std::string(nest.location) + ": " + error.what());
  }
}

} // namespace

ProgramArrays::ProgramArrays(const cu::Driver& driver, const mdh_nest& nest, const mdh_value* arguments)
    : driver_(&driver), nest_(&nest) {
  const DefaultFloatingPoint modes;
  Call call(nest, arguments);
  const bool hasRows = call.rowBuffers().size() != 0;
  bool isWorthALook = hasRows;
  bool isPrepareCheap = !hasRows;
  for (unsigned i = 0; i < call.buffers().size(); ++i) {
    const mdh_buffer& buffer = call.buffers()[i];
    if (buffer.is_scratch != 0)
      continue;
    isWorthALook = isWorthALook || mayMatter(call.pointerOf(buffer));
    if (const unsigned uses = hostUsesOf(nest, i); uses != 0) {
      isPrepareCheap = isPrepareCheap && (uses & MDH_PREPARE_READS) == 0;
      add(buffer.name, call.pointerOf(buffer), uses);
    }
  }
  for (const Array& array : arrays_) {
    if (array.facts.kind != MemoryKind::Device)
      awaitStream(array);
    else if ((array.hostUses & MDH_EPILOGUE_WRITES) != 0)
      refuse(array,
             "the host must set it after the nest\nUse a local variable there; or " + std::string(managedCure) + ".");
    else
      deviceReaders_ |= array.hostUses;
  }
  if (!isWorthALook)
    return;
  // A pointer may lie outside its array, and an array may never be accessed. Only the footprints tell.
  SmallArray<Span, 64> spans(call.buffers().size());
  if (isPrepareCheap && call.prepare() == nullptr && findBufferSpans(call, spans.data())) {
    addFootprints(call);
  } else {
    for (const mdh_buffer& buffer : call.buffers())
      if (buffer.is_scratch == 0)
        add(buffer.name, call.pointerOf(buffer));
  }
  if (hasRows)
    addRows(call);
  // The program may still be copying to it or from it.
  if (const Array* pinned = firstOf(MemoryKind::Pinned))
    awaitStream(*pinned);
}

ProgramArrays::ProgramArrays(const Call& call) : driver_(loadedCudaDriver()), nest_(&call.nest()) {
  if (driver_ != nullptr)
    addFootprints(call);
}

void ProgramArrays::add(const char* name, const void* address, unsigned hostUses) {
  const PointerFacts facts = mayMatter(address) ? describePointer(*driver_, address) : PointerFacts();
  if (facts.kind != MemoryKind::Pageable)
    arrays_.push_back({.name = name, .facts = facts, .hostUses = hostUses});
}

void ProgramArrays::addFootprints(const Call& call) {
  SmallArray<Span, 64> spans(call.buffers().size());
  findBufferSpans(call, spans.data());
  for (unsigned i = 0; i < call.buffers().size(); ++i)
    if (!spans.data()[i].empty())
      add(call.buffers()[i].name, hostPointer(spans.data()[i].begin));
}

/// Looks at one row of each table.
void ProgramArrays::addRows(const Call& call) {
  const auto refuseDeviceMemory = [&] {
    requireHost("the host lays out rows behind pointers", "Index one array with a pitch instead");
  };
  refuseDeviceMemory();
  struct Sample {
    const mdh_buffer* table;
    const void* pointers;
    const void* row;
  };
  std::vector<Sample> samples;
  for (const mdh_row_buffer& rows : call.rowBuffers())
    samples.push_back({&call.buffers()[rows.buffer], call.pointerOf(call.buffers()[rows.buffer]), nullptr});
  const auto touch = [](void* state, const void* table, long long row, long long first, long long, long long) {
    for (Sample& sample : *static_cast<std::vector<Sample>*>(state))
      if (sample.pointers == table && sample.row == nullptr)
        sample.row = hostPointer(rowAddressIn(table, row) + first);
  };
  call.nest().survey(call.values(), touch, &samples);
  for (const Sample& sample : samples)
    add(sample.table->name, sample.row);
  refuseDeviceMemory();
}

const ProgramArrays::Array* ProgramArrays::firstOf(MemoryKind kind) const {
  const auto found = std::ranges::find(arrays_, kind, [](const Array& array) { return array.facts.kind; });
  return found != arrays_.end() ? &*found : nullptr;
}

std::optional<unsigned> ProgramArrays::device() const {
  for (const MemoryKind kind : {MemoryKind::Device, MemoryKind::Managed})
    if (const Array* array = firstOf(kind))
      return static_cast<unsigned>(std::max(array->facts.device, 0));
  return std::nullopt;
}

void ProgramArrays::requireDevice(unsigned device) const {
  for (const Array& array : arrays_)
    if (array.facts.kind == MemoryKind::Device && std::cmp_not_equal(array.facts.device, device))
      refuse(array, "the nest runs on cuda:" + std::to_string(device) +
                        "\nKeep a nest's arrays on one GPU, and let MDH_DEVICE name that one or 'auto'.");
}

void ProgramArrays::requireHost(std::string_view obstacle, std::string_view cure) const {
  if (const Array* array = firstOf(MemoryKind::Device))
    refuse(*array, std::string(obstacle).append("\n").append(cure).append("; or ").append(managedCure).append("."));
  for (const MemoryKind kind : {MemoryKind::Managed, MemoryKind::Pinned})
    if (const Array* array = firstOf(kind))
      awaitStream(*array);
}

void ProgramArrays::requireHostForLoop(const std::string& reason) const {
  requireHost("the nest must run on the host: " + reason, "Remove that cause");
}

void ProgramArrays::awaitStream(const Array& array) const {
  if (array.facts.kind != MemoryKind::Pinned || programStream() != nullptr)
    located(*nest_, [&] { inProgramsStream(*driver_, array.facts, [](cu::Stream) { return cu::success; }); });
}

void ProgramArrays::withShadows(unsigned reader, mdh_value* values, const std::function<void()>& action,
                                mdh_inspect* inspect, const Announce& announce) const {
  DeviceShadows shadows(*driver_, buffersOf(*nest_), values);
  for (const Array& array : arrays_)
    if (array.facts.kind == MemoryKind::Device && (array.hostUses & reader) != 0)
      shadows.add(array.facts);
  located(*nest_, [&] { shadows.fill(inspect, announce); });
  action();
}

void ProgramArrays::refuse(const Array& array, const std::string& rest) const {
  throw Error(std::string(nest_->location) + ": '" + array.name +
              "' lies in the memory of cuda:" + std::to_string(array.facts.device) + ", but " + rest);
}

} // namespace mdh::runtime
