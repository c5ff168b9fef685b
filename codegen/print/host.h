// The host code of a nest: its descriptor and the functions that this points to (runtime/include/mdh/abi.h).
#pragma once

#include "codegen/print/host_function.h"
#include "codegen/print/kernels.h"
#include "ir/shape.h"

namespace mdh::codegen {

/// An entry of the descriptor's kernels.
struct KernelEntry {
  Signature device;    ///< In the OpenCL or CUDA source.
  std::string cpuName; ///< Empty unless `cpu` may run it.
  bool hasNarrowIndex = false;
};

/// The entry for a variant; one with 32-bit indices follows it directly, if there is one.
std::size_t entryOf(const std::vector<KernelEntry>& entries, const Variant& variant);

/// These return the values on which their function's results depend; nothing if they depend on memory too.
std::optional<Slots> printPrepare(const Program& program, Text& out);
Slots printChoose(const Program& program, const std::vector<KernelEntry>& entries, Text& out);
/// `cpuKernels` are the signatures of `program.cpu` in the unit's CPU source. With a `stem`, the OpenCL and CUDA
/// texts are not printed, but returned as the files `stem.cl` and `stem.cu`.
std::map<std::string, std::string> printHost(const Program& program, const std::vector<Signature>& cpuKernels,
                                             const std::string& stem, Text& out, const ir::Shapes& shapes);

/// Fills in `footprints[position]`.
void printFootprint(const ir::Footprint& footprint, std::size_t position, HostFunction& function);
Expr hasWork(const ir::Hom& hom, const Form& form); ///< Whether `choose` gives it any launch.
Expr workOf(const ir::Hom& hom, const std::vector<ir::Dimension>& dimensions); ///< Its scalar operations.

/// A uniform condition under which the program's GPU kernels may compute indices in 32 bits.
Expr fitsNarrowIndex(const Program& program);

} // namespace mdh::codegen
