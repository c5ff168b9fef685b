// The runtime's own declarations of CUDA, against the toolkit's headers.
#include "runtime/cuda/api.h"

#include <cuda.h>
#include <nvrtc.h>
#include <string_view>

namespace mdh::runtime::cu {
namespace {

/// What the runtime calls a type of the headers.
template <class T> struct Ours {
  using Type = T;
};
template <class T>
  requires std::is_enum_v<T>
struct Ours<T> {
  static_assert(sizeof(T) == sizeof(Enumerator));
  using Type = Enumerator;
};
template <> struct Ours<const CUDA_MEMCPY2D> {
  using Type = const Copy2D;
};
template <class T> struct Ours<T*> {
  using Type = typename Ours<T>::Type*;
};
template <class Result, class... Parameters> struct Ours<Result(Parameters...)> {
  using Type = typename Ours<Result>::Type(typename Ours<Parameters>::Type...);
};

/// The headers rename a function once it has a newer version, and then dlsym would give the old one.
constexpr bool isNewest(std::string_view asked, std::string_view renamed) {
  return asked == renamed || asked == "cuEventElapsedTime";
}

} // namespace

#define MDH_TEXT(symbol) #symbol
#define MDH_CU_FUNCTION(name, symbol, ...)                                                                             \
  static_assert(std::is_same_v<decltype(Driver::name), Ours<decltype(&(symbol))>::Type>);                              \
  static_assert(isNewest(#symbol, MDH_TEXT(symbol)));
#define MDH_NVRTC_FUNCTION(name, symbol, ...)                                                                          \
  static_assert(std::is_same_v<decltype(Nvrtc::name), Ours<decltype(&(symbol))>::Type>);
#define MDH_CU_CONSTANT(name, symbol, value) static_assert((name) == (symbol));
#include "runtime/cuda/api.def"

#define MDH_SAME_PLACE(ours, theirs) static_assert(offsetof(Copy2D, ours) == offsetof(CUDA_MEMCPY2D, theirs))
MDH_SAME_PLACE(from.x, srcXInBytes);
MDH_SAME_PLACE(from.y, srcY);
MDH_SAME_PLACE(from.memoryType, srcMemoryType);
MDH_SAME_PLACE(from.host, srcHost);
MDH_SAME_PLACE(from.device, srcDevice);
MDH_SAME_PLACE(from.pitch, srcPitch);
MDH_SAME_PLACE(to.x, dstXInBytes);
MDH_SAME_PLACE(to.memoryType, dstMemoryType);
MDH_SAME_PLACE(to.host, dstHost);
MDH_SAME_PLACE(to.device, dstDevice);
MDH_SAME_PLACE(to.pitch, dstPitch);
MDH_SAME_PLACE(width, WidthInBytes);
MDH_SAME_PLACE(height, Height);
static_assert(sizeof(Copy2D) == sizeof(CUDA_MEMCPY2D));

} // namespace mdh::runtime::cu
