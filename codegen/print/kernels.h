// Source files of parameterized kernels.
#pragma once

#include "codegen/print/dialect.h"
#include "codegen/print/program.h"
#include "codegen/print/text.h"
#include "codegen/print/vector_math.h"

namespace mdh::codegen {

/// What the host must know to launch a printed kernel.
struct Signature {
  const Variant* variant = nullptr;
  std::string name;
  int number = 0; ///< The value of MDH_VARIANT that selects it.
  std::vector<Buffer> buffers;
  std::vector<Var> values;
  bool takesLocal = false; ///< The host provides its local memory.
};

class KernelFile {
public:
  explicit KernelFile(const Dialect& dialect, bool printsAtfDirectives = false);

  std::vector<Signature> add(const Program& program, const Plan& plan);
  const std::string& text() const { return out_.str(); }

private:
  const Dialect& dialect_;
  bool printsAtfDirectives_, hasMatrixPrelude_ = false;
  Text out_;
  MathDefinitions math_;
  int kernels_ = 0;
};

/// All the local memory of a kernel, in bytes.
Expr localBytesOf(const Kernel& kernel);

} // namespace mdh::codegen
