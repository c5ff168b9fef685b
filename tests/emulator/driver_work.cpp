// The driver's entry points for memory, copies, modules and launches.
#include "tests/emulator/block.h"
#include "tests/emulator/context.h"
#include "tests/emulator/image.h"
#include "tests/emulator/launch.h"

#include <cstring>

using namespace mdh::emulator;

namespace {

constexpr int onHost = 1, onDevice = 2; ///< Values of `CUmemorytype`.
constexpr int maxThreadsPerBlock = 0, sharedSizeBytes = 1,
              maxDynamicSharedSizeBytes = 8; ///< Of `CUfunction_attribute`.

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

/// Without `moves` it only checks the addresses.
Status perform(const Copy& copy, const Memory& memory, bool moves) {
  Rows from, to;
  Status status = from.open(copy.from, copy.width, copy.height, memory);
  if (status == Status::Success)
    status = to.open(copy.to, copy.width, copy.height, memory);
  for (std::size_t row = 0; moves && status == Status::Success && row < copy.height; ++row)
    std::memmove(to[row], from[row], copy.width);
  return status;
}

bool isPageable(const Side& side) { return side.kind == onHost && !kindOf(side.host); }

/// The stream of a function that takes none, and returns once it has ended.
const Stream synchronous;
const Stream* handleOf(const Stream* stream) { return stream == &synchronous ? nullptr : stream; }

/// As in the real driver, pageable memory is read before the call returns, and a copy to it is waited for.
Status start(Copy copy, Context& context, const Stream* stream) {
  if (copy.width == 0 || copy.height == 0)
    return Status::Success;
  if (const Status status = perform(copy, context.memory, false); status != Status::Success)
    return status;
  const auto packed = std::make_shared<std::vector<unsigned char>>();
  if (isPageable(copy.from)) {
    packed->resize(copy.width * copy.height);
    const Side side{.kind = onHost, .host = packed->data(), .pitch = copy.width};
    perform({copy.from, side, copy.width, copy.height}, context.memory, true);
    copy.from = side;
  }
  const auto command =
      context.streams.enqueue(handleOf(stream), [copy, packed, &context] { perform(copy, context.memory, true); });
  if (stream == &synchronous || isPageable(copy.to))
    complete(command);
  return Status::Success;
}

Side sideAt(const void* host) { return {.kind = onHost, .host = host}; }
Side sideAt(Address device) { return {.kind = onDevice, .device = device}; }

template <class To, class From>
Status copyBytes(const char* function, To to, From from, std::size_t bytes, const Stream* stream = &synchronous) {
  return contextCall(function, handleOf(stream), concat(bytes),
                     [&](Context& context) { return start({sideAt(from), sideAt(to), bytes, 1}, context, stream); });
}

Status copyRows(const char* function, const Copy& copy, const Stream* stream = &synchronous) {
  return contextCall(function, handleOf(stream), concat(copy.width * copy.height), [&](Context& context) {
    for (const Side& side : {copy.from, copy.to})
      if (side.pitch > settings().maxPitch || side.pitch < side.x + copy.width)
        return refuse(Status::InvalidValue, concat(function, ": a pitch of ", side.pitch, " bytes is not between ",
                                                   side.x + copy.width, " and ", settings().maxPitch));
    return start(copy, context, stream);
  });
}

Status fill(const char* function, Address to, unsigned char value, std::size_t bytes,
            const Stream* stream = &synchronous) {
  return contextCall(function, handleOf(stream), concat(bytes), [&](Context& context) {
    const Status status = bytes == 0 ? Status::Success : Rows().open(sideAt(to), bytes, 1, context.memory);
    if (status == Status::Success && bytes != 0)
      context.streams.enqueue(handleOf(stream), [=, &context] {
        Rows rows;
        rows.open(sideAt(to), bytes, 1, context.memory);
        std::memset(rows[0], value, bytes);
      });
    return status;
  });
}

Status allocate(const char* function, Address* address, std::size_t bytes, MemoryKind kind) {
  return contextCall(function, nullptr, concat(bytes), [&](Context& context) {
    if (bytes == 0)
      return refuse(Status::InvalidValue, concat(function, ": the size is zero"));
    *address = context.memory.allocate(bytes, kind);
    return *address != 0 ? Status::Success : Status::OutOfMemory;
  });
}

Status release(const char* function, Address address) {
  return contextCall(function, nullptr, "", [&](Context& context) {
    context.streams.synchronizeAll();
    return address == 0 || context.memory.free(address)
               ? Status::Success
               : refuse(Status::InvalidValue, concat(function, ": no allocation of this device starts there"));
  });
}

/// A launch keeps the values that its parameters had.
std::vector<std::vector<std::max_align_t>> copyParameters(const Kernel& kernel, void** parameters) {
  std::vector<std::vector<std::max_align_t>> values;
  for (const unsigned long* size = kernel.parameterSizes; *size != 0; ++size)
    std::memcpy(values.emplace_back(*size / sizeof(std::max_align_t) + 1).data(), *parameters++, *size);
  return values;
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
  if (dynamicSharedBytes > kernel.mostDynamicSharedBytes)
    return concat(kernel.sharedBytes() + dynamicSharedBytes, " bytes of shared memory exceed ",
                  kernel.sharedBytes() + kernel.mostDynamicSharedBytes);
  return "";
}

} // namespace

MDH_ENTRY_POINT Status cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return allocate(__func__, address, bytes, MemoryKind::Device);
}
MDH_ENTRY_POINT Status cuMemAllocManaged(Address* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate(__func__, address, bytes, MemoryKind::Managed);
}
MDH_ENTRY_POINT Status cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  Address address = 0;
  const Status status = allocate(__func__, &address, bytes, MemoryKind::Pinned);
  *pointer = reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr)
  return status;
}
MDH_ENTRY_POINT Status cuMemFree_v2(Address address) { return release(__func__, address); }
MDH_ENTRY_POINT Status cuMemFreeHost(void* pointer) { return release(__func__, reinterpret_cast<Address>(pointer)); }
MDH_ENTRY_POINT Status cuPointerGetAttributes(unsigned count, const int* attributes, void** answers,
                                              const void* pointer) {
  constexpr int context = 1, memoryType = 2, isManaged = 8, deviceOrdinal = 9, rangeStart = 11, rangeSize = 12,
                noOrdinal = -2;
  return driverCall(__func__, [&] {
    Context* const owner = ownerOf(pointer);
    const std::optional<MemoryKind> kind = kindOf(pointer);
    const std::span<unsigned char> range = owner != nullptr
                                               ? owner->memory.find(reinterpret_cast<Address>(pointer), 1)->bytes()
                                               : std::span<unsigned char>();
    const int type = kind == MemoryKind::Pinned ? onHost : onDevice;
    for (unsigned i = 0; i < count; ++i) {
      if (attributes[i] == context)
        *static_cast<Context**>(answers[i]) = owner;
      else if (attributes[i] == memoryType)
        *static_cast<int*>(answers[i]) = kind ? type : 0;
      else if (attributes[i] == isManaged)
        *static_cast<int*>(answers[i]) = kind == MemoryKind::Managed ? 1 : 0;
      else if (attributes[i] == deviceOrdinal)
        *static_cast<int*>(answers[i]) = kind ? static_cast<int>(owner - primaryContexts().data()) : noOrdinal;
      else if (attributes[i] == rangeStart)
        *static_cast<void**>(answers[i]) = range.data();
      else if (attributes[i] == rangeSize)
        *static_cast<std::size_t*>(answers[i]) = range.size();
      else
        return refuse(Status::InvalidValue, concat("pointer attribute ", attributes[i], " is not emulated"));
    }
    return Status::Success;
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
MDH_ENTRY_POINT Status cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t bytes, Stream* stream) {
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
    *module = &context.modules.emplace_back(image->library, image->architecture);
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuModuleUnload(Module* handle) {
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    context.streams.synchronizeAll();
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
  return contextCall(__func__, nullptr, "", [&](Context& context) {
    if (!isLoaded(kernel, context))
      return refuse(Status::InvalidHandle, "cuFuncGetAttribute: the kernel is not of the current context");
    if (attribute == maxThreadsPerBlock)
      *value = static_cast<int>(kernel->maxThreads);
    else if (attribute == sharedSizeBytes)
      *value = static_cast<int>(kernel->sharedBytes());
    else if (attribute == maxDynamicSharedSizeBytes)
      *value = static_cast<int>(kernel->mostDynamicSharedBytes);
    else
      return refuse(Status::InvalidValue, concat("function attribute ", attribute, " is not emulated"));
    return Status::Success;
  });
}
MDH_ENTRY_POINT Status cuFuncSetAttribute(Kernel* kernel, int attribute, int value) {
  return contextCall(__func__, nullptr, concat(attribute, " ", value), [&](Context& context) {
    if (!isLoaded(kernel, context))
      return refuse(Status::InvalidHandle, "cuFuncSetAttribute: the kernel is not of the current context");
    if (attribute != maxDynamicSharedSizeBytes)
      return refuse(Status::InvalidValue, concat("setting function attribute ", attribute, " is not emulated"));
    if (value < 0 || kernel->sharedBytes() + value > mostSharedBytesOnRequest())
      return refuse(Status::InvalidValue,
                    concat("kernel ", kernel->name, ": ", kernel->sharedBytes(), " static and ", value,
                           " dynamic bytes of shared memory do not fit into ", mostSharedBytesOnRequest()));
    kernel->mostDynamicSharedBytes = value;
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
    context.streams.enqueue(stream, [=, values = copyParameters(*kernel, parameters), &context]() mutable {
      std::vector<void*> pointers;
      pointers.reserve(values.size());
      for (auto& value : values)
        pointers.push_back(value.data());
      launch(*kernel, grid, block, dynamicSharedBytes, pointers.data(), context.memory);
    });
    return Status::Success;
  });
}
