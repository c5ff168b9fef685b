// The exact dependence test: can two accesses touch one element, in iterations that are related in a given way?
#pragma once

#include "frontend/analysis/accesses.h"
#include "frontend/analysis/index_forms.h"
#include "frontend/analysis/subscripts.h"

namespace mdh::analysis {

/// An access in a layout.
struct Reference {
  const Frame* frame = nullptr;
  const Subscripts* subscripts = nullptr;
  std::int64_t width = 1; ///< How many values of the last subscript it covers.
};

struct Relation {
  VarSet same;               ///< Loops in which both accesses are at one iteration.
  Var earlierIn = {};        ///< If present, a loop in which the first access is at an earlier iteration.
  bool wantsExample = false; ///< One that is fit for a message, at the cost of further tests.
};

struct Conflict {
  bool isProven = true;                                      ///< No subscript or condition had to be left out.
  bool hasExample = false;                                   ///< The values below are those of a real collision.
  Substitution first, second;                                ///< An example: the loop variables of each access.
  std::vector<std::pair<Var, std::int64_t>> parameters = {}; ///< The uniform values in that example.
};

class ConflictFinder {
public:
  ConflictFinder(const Accesses& accesses, const Setup& setup, IndexForms& forms, Location location)
      : accesses_(accesses), setup_(setup), forms_(forms), location_(location) {}

  /// Without a result there is no conflict, for any values of the parameters.
  std::optional<Conflict> find(const Reference& first, const Reference& second, const Relation& relation);

private:
  const Accesses& accesses_;
  const Setup& setup_;
  IndexForms& forms_;
  Location location_;
  int pairs_ = 0, tests_ = 0;
};

} // namespace mdh::analysis
