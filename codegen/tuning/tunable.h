// The parameters and sizes of a whole nest, made of those of its homs.
#pragma once

#include "codegen/schedule/configurable.h"
#include "codegen/tuning/tuning.h"

namespace mdh::codegen {

const Machine& machineOf(const TunedDevice& device);

class Tunable {
public:
  /// `forms` has the form of each hom, and must outlive this.
  Tunable(const ir::Nest& nest, const std::vector<Form>& forms);

  /// Uniform expressions, by the names that `Sizes` has.
  const std::map<std::string, Expr>& sizes() const { return sizes_; }
  std::string prefixOf(std::size_t hom) const;

  bool hasWork(std::size_t hom, const Sizes& sizes) const; ///< Otherwise it keeps its default schedules.
  /// None for a hom without work.
  std::optional<Schedule> schedule(std::size_t hom, const TunedDevice& device, const Sizes& sizes,
                                   const std::string& name, const Chooser& choose) const;
  /// Needs a tuning with a configuration that `checkTuning` accepts.
  std::optional<Schedule> schedule(std::size_t hom, const Tuning& tuning, const std::string& name) const;

private:
  const std::vector<Form>& forms_;
  std::map<std::string, Expr> sizes_;
};

std::vector<Form> formsOf(const ir::Nest& nest);

} // namespace mdh::codegen
