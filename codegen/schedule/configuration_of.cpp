// The way back from a schedule to its parameters, by which a search starts from the default ones.
#include "codegen/print/text.h"
#include "codegen/schedule/builder.h"
#include "codegen/schedule/matrix_schedules.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

/// Parameters spell words in capitals, so two words must differ in more than case.
void addWord(std::vector<std::string>& words, const std::string& name) {
  std::string word = identifierFrom(name);
  const auto isAlike = [&](const std::string& other) { return parameterName("", other) == parameterName("", word); };
  for (int copy = 2; std::ranges::any_of(words, isAlike); ++copy)
    word = identifierFrom(name) + '_' + std::to_string(copy);
  words.push_back(word);
}

class Translator {
public:
  Translator(const Schedule& schedule, const Form& form, const std::function<std::int64_t(const Expr&)>& valueOf)
      : schedule_(schedule), words_(form), valueOf_(valueOf) {}

  Configuration run() {
    translateAxes();
    std::vector<std::string> loops, items;
    for (const ScheduledLoop& loop : schedule_.loops) {
      translate(loop);
      if (loop.layer == Layer::Tiles || (loop.layer == Layer::Steps && !schedule_.axes[loop.axis].reduced))
        loops.push_back(wordOf(loop.axis));
      if (loop.layer == Layer::Items || (loop.layer == Layer::Warps && !schedule_.find(loop.axis, Layer::Items)))
        items.push_back(wordOf(loop.axis));
    }
    result_["LOOPS"] = orderOf(loops);
    result_["ITEM_ORDER"] = orderOf(items);
    translateCopies();
    const Binning& binning = schedule_.binning;
    result_["BIN_HOME"] = std::string(Vocabulary::binHomes.at(static_cast<std::size_t>(binning.home)));
    result_["BIN_METHOD"] = std::string(Vocabulary::binMethods.at(static_cast<std::size_t>(binning.method)));
    for (const auto& [name, value] : {std::pair{"RANGES", binning.ranges},
                                      {"QUEUE", binning.capacity},
                                      {"STAGES", schedule_.stages},
                                      {"AHEAD", schedule_.readAhead},
                                      {"LANES_AHEAD", schedule_.lanesAhead},
                                      {"CHAIN", number(schedule_.chainsProducts)},
                                      {"BYPASS", schedule_.streams},
                                      {"ADD_BY_FMA", schedule_.addsByFma},
                                      {"SHUFFLES", number(schedule_.shuffles)},
                                      {"DOUBLE_BUFFER", number(schedule_.doubleBuffered)},
                                      {"PREFETCH", number(schedule_.prefetches)}})
      if (value)
        result_[name] = valueOf_(value);
    return result_;
  }

private:
  const std::string& wordOf(std::size_t axis) const { return words_.axis(schedule_.axes[axis]); }
  void set(std::string_view prefix, std::string_view word, const Expr& value) {
    result_[parameterName(prefix, word)] = valueOf_(value);
  }

  void translateAxes() {
    std::vector<std::string> concatenated, reduced;
    for (const ScheduledLoop& loop : schedule_.loops) {
      const Axis& axis = schedule_.axes[loop.axis];
      if (loop.layer != (axis.reduced || !schedule_.find(loop.axis, Layer::Groups) ? Layer::Steps : Layer::Groups))
        continue;
      for (std::size_t dimension : axis.dimensions) {
        (axis.reduced ? reduced : concatenated).push_back(words_.dimension(dimension));
        set("FUSE", words_.dimension(dimension), number(dimension != axis.dimensions.back()));
      }
    }
    result_["DIMENSIONS"] = orderOf(concatenated);
    result_["REDUCED"] = orderOf(reduced);
  }

  void translate(const ScheduledLoop& loop) {
    if (loop.layer == Layer::Matrix) {
      result_[matrixParameter] = 1;
      return;
    }
    constexpr std::array prefixes{"GROUPS", "TILE", "UNROLL", "WARPS", "ITEMS", "REG", "LANES"};
    const std::string& word = wordOf(loop.axis);
    set(prefixes.at(static_cast<std::size_t>(loop.layer)), loop.layer == Layer::Lanes ? "" : word, loop.size);
    if (loop.layer == Layer::Groups)
      set("WALK", word, loop.walks);
    if (loop.layer == Layer::Lanes)
      result_["VECTOR_AXIS"] = word;
    if (loop.layer == Layer::Registers) {
      set("RUN", word, loop.run);
      set("SHRINK", word, number(loop.shrinks));
      set("SPREAD", word, number(loop.isSpread));
    }
  }

  void translateCopies() {
    for (const Staging& staging : schedule_.stagings) {
      const std::string& word = words_.operand(staging.operand);
      set("STAGE", word, staging.enabled);
      result_[parameterName("INSIDE", word)] = words_.loop(schedule_, schedule_.sequentialLoops()[staging.depth - 1]);
      result_[parameterName("FASTEST", word)] = wordOf(staging.fastAxis);
      set("PAD", word, staging.padding);
      set("COPY", word, staging.copyRun);
    }
    for (const PrivateCache& cache : schedule_.privateCaches)
      set("CACHE", words_.operand(cache.operand), cache.enabled);
  }

  const Schedule& schedule_;
  Vocabulary words_;
  const std::function<std::int64_t(const Expr&)>& valueOf_;
  Configuration result_;
};

} // namespace

Vocabulary::Vocabulary(const Form& form) {
  for (const ir::Dimension& dimension : form.dimensions)
    addWord(dimensions_, dimension.index->name);
  for (const Operand& operand : form.body.operands)
    addWord(operands_, operand.var->name);
}

std::string Vocabulary::loop(const Schedule& schedule, const ScheduledLoop& loop) const {
  return axis(schedule.axes[loop.axis]) + (loop.layer == Layer::Tiles ? ".tiles" : "");
}

Configuration configurationOf(const Schedule& schedule, const Form& form,
                              const std::function<std::int64_t(const Expr&)>& valueOf) {
  return Translator(schedule, form, valueOf).run();
}

} // namespace mdh::codegen
