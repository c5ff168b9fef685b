#include "codegen/print/schedules.h"

#include "codegen/print/text.h"
#include "codegen/schedule/matrix_product.h"
#include "ir/views.h"

#include <array>
#include <sstream>

namespace mdh::codegen {
namespace {

std::string textOf(const Expr& expr) {
  std::ostringstream text;
  text << expr;
  return text.str();
}

class Describer {
public:
  Describer(const Form& form, const Schedule& schedule, Text& out) : form_(form), schedule_(schedule), out_(out) {}

  void describe(const std::string& name) {
    out_.open("variant " + name + (isNumber(schedule_.when, 1) ? "" : " when " + textOf(schedule_.when)));
    for (const Parameter& parameter : schedule_.parameters)
      out_.line((parameter.binding == Binding::Macro ? "macro " : "argument ") + parameter.var->name + " = " +
                textOf(parameter.value));
    for (const Axis& axis : schedule_.axes) {
      std::vector<std::string> dimensions;
      for (std::size_t dimension : axis.dimensions)
        dimensions.push_back(form_.dimensions[dimension].index->name);
      out_.line("axis " + axis.name + " = (" + join(dimensions) + ") " + (axis.reduced ? "reduced" : "concatenated"));
    }
    describeBins();
    std::size_t depth = 0;
    for (const ScheduledLoop& loop : schedule_.loops) {
      describe(loop);
      if (loop.isSequential())
        describeCopies(++depth);
    }
    if (schedule_.multipliesMatrices())
      describeFactors();
    if (schedule_.needsNarrowIndex)
      out_.line("only with indices of 32 bits");
    if (schedule_.loopLanes)
      out_.line("lanes along the function's loops x " + textOf(schedule_.loopLanes));
    if (schedule_.foldsRows)
      out_.line("the rows combine their lanes together");
    if (schedule_.walksRows)
      out_.line("whole steps of the interior test no border");
    for (const PrivateCache& cache : schedule_.privateCaches)
      out_.line("cache " + textOf(form_.body.operands[cache.operand].value) + " in private memory if " +
                textOf(cache.enabled));
    out_.close();
  }

private:
  void describeFactors() {
    const MatrixProduct product = *matrixProductOf(form_);
    for (std::size_t side = 0; side < 2; ++side) {
      const Factor& factor = product.factors[side];
      const Axis& fastest = schedule_.axes[schedule_.axes.size() - (factor.liesAlongTerms ? 1 : 3 - side)];
      out_.line("stage " + textOf(factor.element) + " as " +
                std::string(matrixTypeNames.at(static_cast<std::size_t>(factor.type))) + " in " +
                textOf(schedule_.stages) + " swizzled tiles, " + fastest.name + " fastest");
    }
  }

  void describeBins() {
    constexpr std::array homes{"the target", "scratch memory", "local memory"};
    constexpr std::array methods{"directly", "in batches", "from a list", "by atomics"};
    const Binning& binning = schedule_.binning;
    if (!form_.scatters.empty())
      out_.line(std::string("bins in ") + homes.at(static_cast<std::size_t>(binning.home)) + ", updated " +
                methods.at(static_cast<std::size_t>(binning.method)) +
                (isNumber(binning.ranges, 1) ? "" : ", in " + textOf(binning.ranges) + " ranges"));
  }

  std::string combining(const ScheduledLoop& loop) const {
    if (!schedule_.axes[loop.axis].reduced || loop.layer == Layer::Steps || !form_.scatters.empty())
      return "";
    return (form_.isOrdered() ? ", in order" : "") + placeOfCombining(loop);
  }

  std::string placeOfCombining(const ScheduledLoop& loop) const {
    if (loop.layer == Layer::Groups && form_.scanLevels() > 0)
      return ", after a kernel for their totals";
    if (loop.layer == Layer::Groups)
      return ", combined by a second kernel";
    if (loop.layer == Layer::Tiles && combinesInMemory(schedule_, loop.axis))
      return form_.foldsInPlace ? ", combined in the output" : ", combined in scratch memory";
    if (loop.layer == Layer::Matrix)
      return ", combined by one instruction";
    if (loop.layer == Layer::Items && schedule_.shuffles)
      return ", combined by shuffles";
    return loop.layer == Layer::Warps || loop.layer == Layer::Items ? ", combined in local memory"
                                                                    : ", combined in registers";
  }

  void describe(const ScheduledLoop& loop) {
    constexpr std::array layers{"groups", "tiles", "steps", "warps", "items", "registers", "lanes", "matrix"};
    std::string text = std::string(layers[static_cast<std::size_t>(loop.layer)]) + ' ' + schedule_.axes[loop.axis].name;
    if (loop.layer == Layer::Tiles)
      text += " of " + textOf(loop.size) + " steps";
    else if (loop.layer != Layer::Steps)
      text += " x " + textOf(loop.size);
    else if (!isNumber(loop.size, 1))
      text += (form_.hasOrderedReductions() && !isNumber(schedule_.stepOf(loop.axis), 1) ? " in runs of "
                                                                                         : " unrolled by ") +
              textOf(loop.size);
    if (loop.shrinks)
      text += ", fewer at an edge";
    if (loop.isSpread)
      text += ", each on a stream of its own";
    if (!isNumber(loop.run, 1))
      text += " in runs of " + textOf(loop.run);
    out_.line(text + combining(loop));
  }

  void describeCopies(std::size_t depth) {
    for (const Staging& staging : schedule_.stagings)
      if (staging.depth == depth)
        out_.line("  stage " + textOf(form_.body.operands[staging.operand].value) + " in local memory, " +
                  schedule_.axes[staging.fastAxis].name + " fastest" +
                  (schedule_.doubleBuffered ? ", double-buffered" : "") + ", if " + textOf(staging.enabled));
  }

  const Form& form_;
  const Schedule& schedule_;
  Text& out_;
};

} // namespace

std::string describeSchedules(const Program& program) {
  Text out;
  out.open("nest " + stringLiteral(program.nest.name) + " at " + stringLiteral(program.nest.location));
  for (std::size_t at = 0; at < program.scheduling.tunings.size(); ++at) {
    const Tuning& tuning = *program.scheduling.tunings[at];
    out.line("tuning " + std::to_string(at + 1) + " near " + textOf(tuning.sizes) + " on " +
             std::string(nameOf(tuning.device.api)) + ' ' + stringLiteral(tuning.device.model));
  }
  for (const Plan* plan : program.plans())
    for (const HomPlan& hom : plan->homs) {
      out.open(summaryOf(*hom.hom) + " on " + std::string(plan->machine->name));
      for (const Stage* stage : {&hom.main, hom.recomposition ? &*hom.recomposition : nullptr})
        if (stage)
          for (const Variant& variant : stage->variants)
            Describer(stage->form, variant.schedule, out).describe(variant.name);
      out.close();
    }
  out.close();
  return out.str();
}

} // namespace mdh::codegen
