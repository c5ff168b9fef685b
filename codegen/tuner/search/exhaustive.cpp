// All points, in the order of their parameters' options.
#include "codegen/tuner/search/technique.h"

namespace mdh::tuner {
namespace {

class Exhaustive final : public Technique {
public:
  std::optional<Proposal> propose(Knowledge& knowledge) override {
    if (!points_)
      points_.emplace(knowledge.space);
    while (std::optional<Point> point = points_->next())
      if (knowledge.isNew(point))
        return Proposal{std::move(*point), "exhaustive"};
    return std::nullopt;
  }

private:
  std::optional<Space::Enumerator> points_;
};

} // namespace

std::unique_ptr<Technique> makeExhaustive() { return std::make_unique<Exhaustive>(); }

} // namespace mdh::tuner
