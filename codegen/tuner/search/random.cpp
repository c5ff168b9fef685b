// Points whose parameters are each drawn from their range.
#include "codegen/tuner/search/technique.h"

namespace mdh::tuner {
namespace {

class RandomSampling final : public Technique {
public:
  std::optional<Proposal> propose(Knowledge& knowledge) override {
    constexpr int mostTries = 50;
    for (int tries = 0; tries < mostTries; ++tries) {
      std::optional<Point> point = knowledge.space.sample(knowledge.random);
      if (!point)
        break;
      if (knowledge.isNew(point))
        return Proposal{std::move(*point), "random"};
    }
    return std::nullopt;
  }
};

} // namespace

std::unique_ptr<Technique> makeRandom() { return std::make_unique<RandomSampling>(); }

} // namespace mdh::tuner
