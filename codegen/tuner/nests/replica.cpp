#include "codegen/tuner/nests/replica.h"

#include "codegen/print/program.h"
#include "codegen/tuner/files.h"
#include "codegen/tuner/nests/rounding.h"
#include "ir/walk.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace mdh::tuner {
namespace {

using runtime::FileDescriptor;

void forbidWriting(const std::byte* first, std::int64_t size) {
  const auto address = reinterpret_cast<std::intptr_t>(first);
  const std::int64_t offset = address % sysconf(_SC_PAGESIZE);
  mprotect(runtime::hostPointer(address - offset), size + offset, PROT_READ);
}

/// The workload of this process. A descriptor's functions take no state.
const Workload* prepared = nullptr;
const mdh_nest* preparedNest = nullptr;

/// The program's own `prepare` may have read memory that the snapshot lacks, so its results are taken over.
const char* prepareAsCaptured(mdh_value* values, mdh_footprint* footprints, double* work) {
  const runtime::Snapshot& snapshot = prepared->snapshot;
  const std::size_t first = preparedNest->argument_count;
  std::copy_n(snapshot.values.data() + first, codegen::derivedValuesOf(prepared->nest).size(), values + first);
  std::ranges::copy(snapshot.footprints, footprints);
  for (std::size_t check = 0; check < preparedNest->overlap_check_count; ++check)
    if (const int waiver = preparedNest->overlap_checks[check].waiver; waiver >= 0)
      values[waiver].u8 = snapshot.waivers.at(check);
  *work = snapshot.work;
  return nullptr;
}

} // namespace

Inputs::Inputs(const Workload& workload) {
  const FileDescriptor file(open(workload.file.c_str(), O_RDONLY | O_CLOEXEC));
  for (const auto& [span, isWritten, position] : workload.snapshot.areas) {
    const runtime::Copy& copy = areas_.emplace_back(span);
    for (std::int64_t done = 0, count = 0; done < span.size(); done += count)
      if (count = pread(file.get(), copy.at(span.begin + done), span.size() - done, position + done); count <= 0)
        failTo("read", workload.file);
  }
}

Replica::Replica(const Workload& workload, const Inputs& inputs, const mdh_nest& descriptor)
    : workload_(workload), inputs_(inputs), descriptor_(descriptor) {
  const runtime::Snapshot& snapshot = workload.snapshot;
  for (std::size_t area = 0; area < snapshot.areas.size(); ++area) {
    const runtime::Span span = snapshot.areas[area].span;
    written_.emplace_back();
    if (snapshot.areas[area].isWritten != 0)
      written_.back().emplace(span);
    forbidWriting(inputs[area].at(span.begin), span.size());
  }
  restore();

  std::vector<mdh_value> arguments = snapshot.values;
  for (std::size_t at = 0; at < workload.nest.buffers.size(); ++at) {
    const std::int32_t area = snapshot.buffers.at(at).area;
    if (area < 0)
      continue;
    void*& pointer = arguments.at(descriptor.buffers[at].value).pointer;
    pointer = memoryOf(area).at(reinterpret_cast<std::intptr_t>(pointer));
    for (const ir::Hom& hom : workload.nest.homs)
      for (const ir::Block* block : {&hom.init, &hom.body, &hom.finish})
        forEachNode(*block, [&](const ir::Expr& node) {
          isRepeatable_ &=
              !written_[area] || !node.as<ir::Load>() || node.as<ir::Load>()->buffer != workload.nest.buffers[at];
        });
  }
  // A result that starts from memory may be a position, as in `kept[count++] = x`.
  for (const ir::Hom& hom : workload.nest.homs)
    for (const ir::Accumulator& result : hom.results)
      isRepeatable_ &= !result.target || (!result.isScan && hom.finish.empty());
  prepared = &workload;
  preparedNest = &descriptor_;
  descriptor_.prepare = prepareAsCaptured;
  call_.emplace(descriptor_, arguments.data()).prepare();
}

void Replica::restore() const {
  for (std::size_t area = 0; area < written_.size(); ++area)
    if (const runtime::Span span = workload_.snapshot.areas[area].span; written_[area])
      std::memcpy(written_[area]->at(span.begin), inputs_[area].at(span.begin), span.size());
}

// The areas lie where the snapshot has them, so those that are only read are holes.
void Replica::saveResults(const std::filesystem::path& file) const {
  const FileDescriptor out(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  for (std::size_t area = 0; area < written_.size(); ++area) {
    const auto& [span, isWritten, position] = workload_.snapshot.areas[area];
    if (isWritten != 0 && (lseek(out.get(), position, SEEK_SET) < 0 ||
                           !runtime::writeAll(out.get(), {reinterpret_cast<const char*>(written_[area]->at(span.begin)),
                                                          static_cast<std::size_t>(span.size())})))
      failTo("write", file);
  }
}

std::optional<std::string> Replica::compareResults(const std::filesystem::path& file) const {
  const FileDescriptor in(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::optional<std::string> difference;
  for (std::size_t area = 0; area < written_.size() && !difference; ++area) {
    const auto& [span, isWritten, position] = workload_.snapshot.areas[area];
    if (isWritten == 0)
      continue;
    void* saved = mmap(nullptr, position + span.size(), PROT_READ, MAP_SHARED, in.get(), 0);
    if (saved == MAP_FAILED)
      failTo("read", file);
    difference = compareArea(area, static_cast<const std::byte*>(saved) + position);
    munmap(saved, position + span.size());
  }
  return difference;
}

/// Numbers that are close enough become the expected ones. Then all bytes must be equal, also those between them.
std::optional<std::string> Replica::compareArea(std::size_t area, const std::byte* expected) const {
  const runtime::Span span = workload_.snapshot.areas[area].span;
  std::byte* const actual = written_[area]->at(span.begin);
  if (std::memcmp(actual, expected, span.size()) == 0)
    return std::nullopt;
  const Rounding rounding(workload_);
  std::string name;
  for (unsigned access = 0; access < call_->accesses().size(); ++access) {
    const auto [buffer, use] = call_->accesses()[access];
    if (use == MDH_READ || call_->footprints()[access].active == 0 ||
        workload_.snapshot.buffers[buffer].area != static_cast<std::int32_t>(area))
      continue;
    name = workload_.nest.buffers[buffer]->name;
    if (std::optional<std::string> difference = rounding.reconcile(*call_, access, expected - actual))
      return difference;
  }
  if (std::memcmp(actual, expected, span.size()) == 0)
    return std::nullopt;
  return "the bytes of '" + name + "' differ from the default's";
}

} // namespace mdh::tuner
