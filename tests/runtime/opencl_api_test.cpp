// The runtime's own declarations of OpenCL, against Khronos's headers.
#include "runtime/opencl/api.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

namespace mdh::runtime::cl {

#define MDH_CL_FUNCTION(name, symbol, ...) static_assert(std::is_same_v<decltype(Api::name), decltype(&(symbol))>);
#define MDH_CL_CONSTANT(name, symbol, value) static_assert((name) == (symbol));
#define MDH_CL_ERROR(symbol, value, meaning) static_assert((symbol) == (value));
#include "runtime/opencl/api.def"

} // namespace mdh::runtime::cl
