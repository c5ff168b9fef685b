#include "runtime/mpi/modules.h"

#include "runtime/addresses.h"
#include "runtime/support.h"

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <link.h>
#include <optional>
#include <span>
#include <unwind.h>

namespace mdh::runtime::mpi {
namespace {

using Module = dl_phdr_info;
using Segment = ElfW(Phdr);

std::span<const Segment> segmentsOf(const Module& module) { return {module.dlpi_phdr, module.dlpi_phnum}; }

std::string_view contentsOf(const Module& module, const Segment& segment) {
  return {static_cast<const char*>(hostPointer(static_cast<int64_t>(module.dlpi_addr + segment.p_vaddr))),
          segment.p_filesz};
}

/// The program comes first.
std::optional<Module> findModule(const std::function<bool(const Module&)>& test) {
  std::optional<Module> found;
  std::function<bool(const Module&)> visit = [&](const Module& module) { return test(module) && (found = module); };
  dl_iterate_phdr(
      [](Module* module, size_t, void* state) { return (*static_cast<decltype(visit)*>(state))(*module) ? 1 : 0; },
      &visit);
  return found;
}

Module moduleAt(const void* address) {
  const std::optional<Module> found = findModule([&](const Module& module) {
    return std::ranges::any_of(segmentsOf(module), [&](const Segment& segment) {
      return segment.p_type == PT_LOAD &&
             reinterpret_cast<uintptr_t>(address) - module.dlpi_addr - segment.p_vaddr < segment.p_memsz;
    });
  });
  if (!found)
    throw Error("the nest lies neither in the program nor in a shared library, so no other rank has it");
  return *found;
}

std::string_view buildIdIn(std::string_view notes, size_t alignment) {
  const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const size_t start = std::min(padded(sizeof note + note.n_namesz), notes.size());
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU"))
      return notes.substr(start, note.n_descsz);
    notes.remove_prefix(std::min(padded(start + note.n_descsz), notes.size()));
  }
  return {};
}

/// The linker's is better where there is one: a debugger's breakpoints change the code.
uint64_t fingerprintOf(const Module& module) {
  const std::hash<std::string_view> hash;
  for (const Segment& segment : segmentsOf(module))
    if (segment.p_type == PT_NOTE)
      if (const std::string_view id = buildIdIn(contentsOf(module, segment), segment.p_align == 8 ? 8 : 4); !id.empty())
        return hash(id);
  uint64_t sum = 0;
  for (const Segment& segment : segmentsOf(module))
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R)
      sum = (sum * 31) + hash(contentsOf(module, segment));
  return sum;
}

std::string_view fileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

} // namespace

NestName nameOf(const mdh_nest& nest) {
  const Module module = moduleAt(&nest);
  std::string path = module.dlpi_name;
  // The program may have changed its directory, and the other ranks have not. The file's own name stays as it is.
  if (const size_t slash = path.rfind('/'); slash != std::string::npos && !path.starts_with('/')) {
    const std::unique_ptr<char, decltype(&std::free)> folder(realpath(path.substr(0, slash).c_str(), nullptr),
                                                             &std::free);
    path = folder ? folder.get() + path.substr(slash) : path;
  }
  return {.module = path,
          .fingerprint = fingerprintOf(module),
          .offset = reinterpret_cast<intptr_t>(&nest) - static_cast<int64_t>(module.dlpi_addr)};
}

const mdh_nest& findNest(const NestName& name) {
  const auto find = [&] {
    return findModule([&](const Module& module) {
      return fileNameOf(module.dlpi_name) == fileNameOf(name.module) && fingerprintOf(module) == name.fingerprint;
    });
  };
  std::optional<Module> module = find();
  if (!module && dlopen(name.module.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr)
    throw Error("cannot load a library with nests that rank 0 uses: " + std::string(dlerror()) + // NOLINT(*-mt-unsafe)
                "; put it at the same path on every machine");
  module = module ? module : find();
  if (!module)
    throw Error("'" + name.module + "' is not the build that rank 0 has loaded; copy the same one to every machine");
  return *static_cast<const mdh_nest*>(hostPointer(static_cast<int64_t>(module->dlpi_addr) + name.offset));
}

bool isInsideDlopen() {
  bool isFound = false;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        if (Dl_info info{}; dladdr(hostPointer(static_cast<int64_t>(_Unwind_GetIP(frame))), &info) != 0)
          *static_cast<bool*>(found) |= info.dli_sname != nullptr && std::string_view(info.dli_sname) == "dlopen";
        return _URC_NO_REASON;
      },
      &isFound);
  return isFound;
}

uint64_t fingerprintOfProgram() {
  static constexpr char inRuntime = 0;
  const std::optional<Module> program = findModule([](const Module&) { return true; });
  return (program ? fingerprintOf(*program) * 31 : 0) + fingerprintOf(moduleAt(&inRuntime));
}

} // namespace mdh::runtime::mpi
