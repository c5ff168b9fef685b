#include "runtime/capture/snapshot.h"

#include "runtime/transfer_plan.h"
#include "runtime/verify/verification.h"

#include <cstdio>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mdh::runtime {
namespace {

constexpr int64_t pageBytes = 4096;
constexpr int64_t mostBytes = int64_t{16} << 30;
constexpr uint64_t mostFieldBytes = uint64_t{1} << 30;

/// The order of the file, after the version and the work. Each field has its size in bytes before it.
template <class Visit> void forEachField(Snapshot& snapshot, const Visit& visit) {
  visit(snapshot.ir);
  visit(snapshot.compiler);
  visit(snapshot.values);
  visit(snapshot.footprints);
  visit(snapshot.waivers);
  visit(snapshot.buffers);
  visit(snapshot.areas);
}

std::string headOf(Snapshot& snapshot) {
  std::string head;
  const auto put = [&](const void* bytes, uint64_t size) { head.append(static_cast<const char*>(bytes), size); };
  put(&captureVersion, sizeof captureVersion);
  put(&snapshot.work, sizeof snapshot.work);
  forEachField(snapshot, [&](const auto& field) {
    const uint64_t size = std::span(field).size_bytes();
    put(&size, sizeof size);
    put(field.data(), size);
  });
  return head;
}

Snapshot::Halves halvesAt(const Call& call, unsigned access) {
  const unsigned buffer = call.accesses()[access].buffer;
  if (!Verification::isPossible(call.nest()) || call.nest().replay->shapes[buffer].type != MDH_U16)
    return Snapshot::Halves::None;
  const std::optional<unsigned> type = spellElement(call, buffer, call.footprints()[access].first, 0).halfType;
  if (!type)
    return Snapshot::Halves::None;
  return *type == MDH_F16 ? Snapshot::Halves::Ieee : Snapshot::Halves::Bfloat;
}

Snapshot describe(const Call& call) {
  const mdh_nest& nest = call.nest();
  const std::optional<Layout> layout = planLayout(call);
  if (!layout)
    throw Error(extentTooLarge);
  Snapshot snapshot;
  snapshot.ir = nest.ir;
  if (nest.size >= offsetof(mdh_nest, compiler) + sizeof(void*) && nest.compiler != nullptr)
    snapshot.compiler = nest.compiler;
  snapshot.work = call.work();
  snapshot.values.assign(call.values(), call.values() + nest.value_count);
  for (const mdh_overlap_check& check : call.overlapChecks())
    snapshot.waivers.push_back(call.isWaived(check) ? 1 : 0);
  for (const std::optional<size_t>& area : layout->allocationOf)
    snapshot.buffers.push_back({.area = area ? static_cast<int32_t>(*area) : -1, .halves = Snapshot::Halves::None});
  for (unsigned access = 0; access < call.accesses().size(); ++access)
    if (snapshot.footprints.emplace_back(call.footprints()[access]).active != 0)
      if (const Snapshot::Halves halves = halvesAt(call, access); halves != Snapshot::Halves::None)
        snapshot.buffers[call.accesses()[access].buffer].halves = halves;
  for (const Allocation& allocation : layout->allocations)
    snapshot.areas.push_back({.span = allocation.span, .isWritten = allocation.written ? 1 : 0, .position = 0});
  return snapshot;
}

/// The system reads the memory, so a page between two rows that does not exist is only a hole in the file. The call is
/// a bare one, since a sanitizer's wrapper would object to the gaps.
bool writeArea(int file, const Snapshot::Area& area) {
  for (int64_t at = area.span.begin; at < area.span.end;) {
    const long count =
        syscall(SYS_pwrite64, file, hostPointer(at), area.span.end - at, area.position + (at - area.span.begin));
    if (count < 0 && errno != EFAULT && errno != EINTR)
      return false;
    at += count >= 0 ? count : errno == EFAULT ? pageBytes - (at % pageBytes) : 0;
  }
  return true;
}

} // namespace

void writeSnapshot(const Call& call, const std::string& path) {
  Snapshot snapshot = describe(call);
  auto end = static_cast<int64_t>(headOf(snapshot).size());
  for (Snapshot::Area& area : snapshot.areas) {
    area.position = end + ((area.span.begin - end) & (pageBytes - 1)); // Its pages are then pages of the file.
    end = area.position + area.span.size();
    if (end > mostBytes)
      throw Error("its arrays span more than 16 GiB; tune on a smaller input");
  }
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
                      static_cast<rlim_t>(end) > limit.rlim_cur) // Or a signal ends the program.
    throw Error("its arrays exceed the limit on a file's size; raise it with ulimit -f");
  const std::string draft = path + ".draft";
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const bool isWhole =
      file && writeAll(file.get(), headOf(snapshot)) && ftruncate(file.get(), end) == 0 &&
      std::ranges::all_of(snapshot.areas, [&](const auto& area) { return writeArea(file.get(), area); });
  if (!isWhole || rename(draft.c_str(), path.c_str()) != 0) {
    const std::string cause = describeErrno(errno);
    unlink(draft.c_str());
    throw Error("cannot write '" + path + "': " + cause + "; make room, or set TMPDIR to another folder");
  }
}

Snapshot readSnapshot(int descriptor) {
  off_t position = 0;
  const auto get = [&](void* bytes, uint64_t size) {
    if (pread(descriptor, bytes, size, position) != static_cast<ssize_t>(size))
      throw Error("a captured call cannot be read");
    position += static_cast<off_t>(size);
  };
  Snapshot snapshot;
  uint64_t version = 0;
  get(&version, sizeof version);
  if (version != captureVersion)
    throw Error("the program's runtime is newer than this mdh-tune; use the mdh-tune that belongs to it");
  get(&snapshot.work, sizeof snapshot.work);
  forEachField(snapshot, [&](auto& field) {
    uint64_t size = 0;
    get(&size, sizeof size);
    field.resize(std::min(size, mostFieldBytes) / sizeof field.front());
    get(field.data(), std::span(field).size_bytes());
  });
  return snapshot;
}

} // namespace mdh::runtime
