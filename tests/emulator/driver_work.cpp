// The driver's entry points for memory, copies, modules and launches.
#include "tests/emulator/block.h"
#include "tests/emulator/context.h"
#include "tests/emulator/image.h"
#include "tests/emulator/launch.h"

#include <cstring>

using namespace mdh::emulator;

namespace {

constexpr int onHost = 1, onDevice = 2; ///< Values of `CUmemorytype`.

/// One half of a `CUDA_MEMCPY2D`.
struct Side {
  std::size_t x = 0, y = 0;
  int kind = 0;
  const void* host = nullptr;
  Address device = 0;
  void* array = nullptr;
  std::size_t pitch = 0;
};

struct Copy {
  Side from, to;
  std::size_t width, height;
};

/// The rows of one side of a copy, open for as long as this lives.
class Rows {
public:
  Rows() = default;
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() {
    if (allocation_ != nullptr)
      allocation_->close();
  }

  Status open(const Side& side, std::size_t width, std::size_t height, const Memory& memory) {
    const std::size_t offset = side.y * side.pitch + side.x, bytes = (height - 1) * side.pitch + width;
    pitch_ = side.pitch;
    if (side.kind == onHost) {
      if (side.host == nullptr || isDeviceMemory(side.host))
        return refuse(Status::InvalidValue, "the host side of a copy is not host memory");
      first_ = static_cast<unsigned char*>(const_cast<void*>(side.host)) + offset;
      return Status::Success;
    }
    if (side.kind != onDevice)
      return refuse(Status::InvalidValue, concat("copies with memory type ", side.kind, " are not emulated"));
    allocation_ = memory.find(side.device + offset, bytes);
    if (allocation_ == nullptr)
      return refuse(Status::InvalidValue,
                    concat(bytes, " bytes at ", memory.describe(side.device + offset), " are out of bounds"));
    allocation_->open();
    first_ = &allocation_->bytes()[side.device + offset - allocation_->begin()];
    return Status::Success;
  }

  unsigned char* operator[](std::size_t row) const { return first_ + row * pitch_; }

private:
  const Allocation* allocation_ = nullptr;
  unsigned char* first_ = nullptr;
  std::size_t pitch_ = 0;
};

Status perform(const Copy& copy, const Memory& memory) {
  if (copy.width == 0 || copy.height == 0)
    return Status::Success;
  Rows from, to;
  Status status = from.open(copy.from, copy.width, copy.height, memory);
  if (status == Status::Success)
    status = to.open(copy.to, copy.width, copy.height, memory);
  for (std::size_t row = 0; status == Status::Success && row < copy.height; ++row)
    std::memmove(to[row], from[row], copy.width);
  return status;
}

Side sideAt(const void* host) { return {.kind = onHost, .host = host}; }
Side sideAt(Address device) { return {.kind = onDevice, .device = device}; }

template <class To, class From>
Status copyBytes(const char* function, To to, From from, std::size_t bytes, const Stream* stream = nullptr) {
  return contextCall(function, stream, concat(bytes),
                     [&](Context& context) { return perform({sideAt(from), sideAt(to), bytes, 1}, context.memory); });
}

Status copyRows(const char* function, const Copy& copy, const Stream* stream = nullptr) {
  return contextCall(function, stream, concat(copy.width * copy.height), [&](Context& context) {
    for (const Side& side : {copy.from, copy.to})
      if (side.pitch > settings().maxPitch || side.pitch < side.x + copy.width)
        return refuse(Status::InvalidValue, concat(function, ": a pitch of ", side.pitch, " bytes is not between ",
                                                   side.x + copy.width, " and ", settings().maxPitch));
    return perform(copy, context.memory);
  });
}

Status fill(const char* function, Address to, unsigned char value, std::size_t bytes, const Stream* stream = nullptr) {
  return contextCall(function, stream, concat(bytes), [&](Context& context) {
    Rows rows;
    const Status status = bytes == 0 ? Status::Success : rows.open(sideAt(to), bytes, 1, context.memory);
    if (status == Status::Success && bytes != 0)
      std::memset(rows[0], value, bytes);
    return status;
  });
}

bool runsHere(const Image& image) {
  const std::uint64_t device = settings().capability;
  return image.architecture <= device && (image.isPtx || image.architecture / 10 == device / 10);
}

bool isLoaded(const Kernel* handle, const Context& context) {
  for (const Module& module : context.modules)
    for (const Kernel& kernel : module.kernels())
      if (&kernel == handle)
        return true;
  return false;
}

/// What is wrong with a launch, if anything is.
std::string faultOfLaunch(const Kernel& kernel, Dim3 grid, Dim3 block, unsigned dynamicSharedBytes) {
  constexpr unsigned mostBlocksAlongYAndZ = 65535, mostThreadsAlongZ = 64;
  if (grid.x == 0 || grid.x > settings().maxGrid || grid.y - 1 >= mostBlocksAlongYAndZ ||
      grid.z - 1 >= mostBlocksAlongYAndZ)
    return concat("a grid of ", grid.x, " x ", grid.y, " x ", grid.z, " blocks is outside the limits");
  if (block.x - 1 >= mostThreads || block.y - 1 >= mostThreads || block.z - 1 >= mostThreadsAlongZ ||
      volumeOf(block) > mostThreads)
    return concat("a block of ", block.x, " x ", block.y, " x ", block.z, " threads is outside the limits");
  if (volumeOf(block) > kernel.maxThreads)
    return concat(volumeOf(block), " threads exceed its launch bounds of ", kernel.maxThreads);
  if (kernel.sharedBytes() + dynamicSharedBytes > mostSharedBytes)
    return concat(kernel.sharedBytes() + dynamicSharedBytes, " bytes of shared memory exceed ", mostSharedBytes);
  return "";
}

} // namespace

MDH_ENTRY_POINT Status cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return contextCall(__func__, nullptr, concat(bytes), [&](Context& context) {
    if (bytes == 0)
      return refuse(Status::InvalidValue, "cuMemAlloc: the size is zero");
    *address = context.memory.allocate(bytes);
    return *address != 0 ? Status::Success : Status::OutOfMemory;
  });
}
MDH_ENTRY_POINT Status cuMemFree_v2(Address address) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    return address == 0 || context.memory.free(address)
               ? Status::Success
               : refuse(Status::InvalidValue, "cuMemFree: no allocation of this device starts there");
  });
}
MDH_ENTRY_POINT Status cuMemGetInfo_v2(std::size_t* freeBytes, std::size_t* totalBytes) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    *freeBytes = context.memory.freeBytes();
    *totalBytes = settings().memory;
    return Status::Success;
  });
}

MDH_ENTRY_POINT Status cuMemsetD8_v2(Address to, unsigned char value, std::size_t bytes) {
  return fill(__func__, to, value, bytes);
}
MDH_ENTRY_POINT Status cuMemsetD8Async(Address to, unsigned char value, std::size_t bytes, Stream* stream) {
  return fill(__func__, to, value, bytes, stream);
}
MDH_ENTRY_POINT Status cuMemcpyHtoD_v2(Address to, const void* from, std::size_t bytes) {
  return copyBytes(__func__, to, from, bytes);
}
MDH_ENTRY_POINT Status cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, Stream* stream) {
  return copyBytes(__func__, to, from, bytes, stream);
}
MDH_ENTRY_POINT Status cuMemcpyDtoH_v2(void* to, Address from, std::size_t bytes) {
  return copyBytes(__func__, to, from, bytes);
}
MDH_ENTRY_POINT Status cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, Stream* stream) {
  return copyBytes(__func__, to, from, bytes, stream);
}
MDH_ENTRY_POINT Status cuMemcpy2D_v2(const void* copy) { return copyRows(__func__, *static_cast<const Copy*>(copy)); }
MDH_ENTRY_POINT Status cuMemcpy2DAsync_v2(const void* copy, Stream* stream) {
  return copyRows(__func__, *static_cast<const Copy*>(copy), stream);
}

MDH_ENTRY_POINT Status cuModuleLoadData(Module** module, const void* bytes) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    const std::optional<Image> image = decode(bytes);
    if (!image)
      return refuse(Status::InvalidImage, "cuModuleLoadData: the image is damaged, or not from this emulator");
    if (!runsHere(*image))
      return refuse(Status::NoBinaryForGpu, concat("cuModuleLoadData: the image is for sm_", image->architecture));
    *module = &context.modules.emplace_back(image->library);
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuModuleUnload(Module* handle) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    return context.modules.remove_if([&](const Module& module) { return &module == handle; }) != 0
               ? Status::Success
               : refuse(Status::InvalidHandle, "cuModuleUnload: the module is not of the current context");
  });
}
MDH_ENTRY_POINT Status cuModuleGetFunction(const Kernel** handle, Module* module, const char* name) {
  return contextCall(__func__, nullptr, name, [&](Context& context) {
    if (findHandle(context.modules, module) == nullptr)
      return refuse(Status::InvalidHandle, "cuModuleGetFunction: the module is not of the current context");
    for (const Kernel& kernel : module->kernels())
      if (kernel.name == name) {
        *handle = &kernel;
        return Status::Success;
      }
    return refuse(Status::NotFound, concat("cuModuleGetFunction: the module has no kernel ", name));
  });
}
MDH_ENTRY_POINT Status cuFuncGetAttribute(int* value, int attribute, const Kernel* kernel) {
  constexpr int maxThreadsPerBlock = 0, sharedSizeBytes = 1;
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    if (!isLoaded(kernel, context))
      return refuse(Status::InvalidHandle, "cuFuncGetAttribute: the kernel is not of the current context");
    if (attribute != maxThreadsPerBlock && attribute != sharedSizeBytes)
      return refuse(Status::InvalidValue, concat("function attribute ", attribute, " is not emulated"));
    *value = static_cast<int>(attribute == maxThreadsPerBlock ? kernel->maxThreads : kernel->sharedBytes());
    return Status::Success;
  });
}

MDH_ENTRY_POINT Status cuLaunchKernel(const Kernel* kernel, unsigned gridX, unsigned gridY, unsigned gridZ,
                                      unsigned blockX, unsigned blockY, unsigned blockZ, unsigned dynamicSharedBytes,
                                      Stream* stream, void** parameters, void** extra) {
  const Dim3 grid{gridX, gridY, gridZ}, block{blockX, blockY, blockZ};
  return contextCall(__func__, stream, concat(volumeOf(grid), " ", volumeOf(block)), [&](Context& context) {
    if (!isLoaded(kernel, context))
      return refuse(Status::InvalidHandle, "cuLaunchKernel: the kernel is not of the current context");
    if (extra != nullptr)
      return refuse(Status::InvalidValue, "cuLaunchKernel: packed parameters are not emulated");
    if (const std::string fault = faultOfLaunch(*kernel, grid, block, dynamicSharedBytes); !fault.empty())
      return refuse(Status::InvalidValue, concat("kernel ", kernel->name, ": ", fault));
    launch(*kernel, grid, block, parameters, context.memory);
    return Status::Success;
  });
}
