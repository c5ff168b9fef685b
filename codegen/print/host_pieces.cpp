#include "codegen/print/host_pieces.h"

#include "codegen/print/host.h"
#include "codegen/schedule/reaches.h"
#include "ir/slice.h"

namespace mdh::codegen {
namespace {

using namespace ir;

struct HomReaches {
  Block definitions;
  std::vector<Reach> reaches;
};

class HomPrinter {
public:
  HomPrinter(const Program& program, const std::vector<HomReaches>& all, std::size_t position, Text& out)
      : program_(program), all_(all), own_(all[position]), plan_(program.cpu.homs[position]),
        form_(program.forms[position]), symbol_(program.symbol + "_hom" + std::to_string(position + 1)), out_(out) {
    // A rank falls back on its CPU, which must do without a tuning.
    const auto serves = [&](const Variant& variant) {
      return !variant.device && servesPieces(form_, variant.schedule);
    };
    if (plan_.recomposition && std::ranges::any_of(plan_.main.variants, serves))
      handovers_ = form_.handovers();
  }

  std::string print() {
    printBound();
    printAdvance();
    std::vector<std::string> axes, reaches, handovers;
    for (const PieceAxis& axis : form_.axes)
      axes.push_back(braced({slotOf(axis.count), axis.reduced ? "1" : "0"}));
    for (const Reach& reach : own_.reaches)
      reaches.push_back(braced({positionOf(reach.footprint.buffer), isStore(reach) ? "MDH_WRITE" : "MDH_READ",
                                reach.finishes ? "1" : "0", hasOtherWriter(reach) ? "1" : "0"}));
    for (const auto& [carried, parts] : handovers_)
      handovers.push_back(braced({positionOf(carried), positionOf(parts)}));
    const bool foldsInPlace = form_.foldsInPlace || !form_.scatters.empty();
    return braced({slotOf(form_.role), slotOf(form_.parts), foldsInPlace ? "1" : "0",
                   std::to_string(form_.scanLevels()), std::to_string(axes.size()), std::to_string(reaches.size()),
                   std::to_string(handovers.size()), printArray("mdh_axis", symbol_ + "_axes", axes, out_),
                   printArray("mdh_reach", symbol_ + "_reaches", reaches, out_),
                   printArray("mdh_handover", symbol_ + "_handovers", handovers, out_), symbol_ + "_bound",
                   symbol_ + "_advance"});
  }

private:
  static bool isStore(const Reach& reach) { return reach.footprint.use != Footprint::Use::Read; }
  std::string slotOf(const Var& variable) const { return std::to_string(program_.slotOf(variable)); }
  std::string positionOf(const Buffer& buffer) const { return std::to_string(program_.positionOf(buffer)); }

  bool hasOtherWriter(const Reach& reach) const {
    return std::ranges::any_of(all_, [&](const HomReaches& hom) {
      return std::ranges::any_of(hom.reaches, [&](const Reach& other) {
        return isStore(other) && other.footprint.buffer == reach.footprint.buffer &&
               (&hom != &own_ || other.finishes != reach.finishes);
      });
    });
  }

  void printBound() {
    std::vector<Reach> reaches = own_.reaches;
    for (const auto& [carried, parts] : handovers_)
      reaches.push_back({{.buffer = carried, .steps = {{productOf(carried->shape), number(1)}}}, boolConstant(true)});
    Block results;
    for (const Reach& reach : reaches) {
      Values fields{reach.isKnown, reach.footprint.first ? reach.footprint.first : number(0)};
      for (const Footprint::Step& step : reach.footprint.steps)
        fields.insert(fields.end(), {step.count, step.stride});
      for (const Expr& field : isNumber(reach.isKnown, 0) ? Values() : fields)
        results.emplace_back(Let{makeVar("field", field.type()), field});
    }
    HostFunction function(program_, program_.uniforms);
    Text& body = function.body;
    body.line("if (" + function.print(negation(hasWork(*plan_.hom, form_))) + ") return 0;");
    function.print(withoutDeadCode(own_.definitions, readIn(results)));
    for (std::size_t at = 0; at < reaches.size(); ++at) {
      const Expr& isKnown = reaches[at].isKnown;
      if (!isNumber(isKnown, 0))
        printFootprint(reaches[at].footprint, at, function);
      if (!isNumber(isKnown, 1))
        body.line((isNumber(isKnown, 0) ? "" : "if (" + function.print(negation(isKnown)) + ") ") + "footprints[" +
                  std::to_string(at) + "].active = MDH_ANYWHERE;");
    }
    body.line("return 1 + (" + function.print(workOf(*plan_.hom, form_.dimensions)) + ");");
    function.finish("MDH_SELDOM static double " + symbol_ +
                        "_bound(const mdh_value* values, MDH_UNUSED mdh_footprint* footprints)",
                    out_);
  }

  void printAdvance() {
    HostFunction function(program_, program_.uniforms);
    for (const char* fixed : {"piece_axis", "piece_distance", "piece_shifts"})
      function.names.freshMacro(fixed);
    Text& body = function.body;
    for (std::size_t at = 0; at < form_.axes.size(); ++at) {
      const PieceAxis& axis = form_.axes[at];
      body.open("if (piece_axis == " + std::to_string(at) + ')');
      if (axis.first)
        body.line(function.slotOf(axis.first) + " += piece_distance;");
      for (const auto& [buffer, stride] : axis.strides)
        body.line("piece_shifts[" + positionOf(buffer) + "] += piece_distance * (" +
                  function.print(stride * number(sizeOf(buffer->element.scalar))) + ");");
      body.close();
    }
    function.finish("MDH_SELDOM static void " + symbol_ +
                        "_advance(MDH_UNUSED mdh_value* values, MDH_UNUSED unsigned piece_axis, "
                        "MDH_UNUSED long long piece_distance, MDH_UNUSED long long* piece_shifts)",
                    out_);
  }

  const Program& program_;
  const std::vector<HomReaches>& all_;
  const HomReaches& own_;
  const HomPlan& plan_;
  const Form& form_;
  std::string symbol_;
  Text& out_;
  std::vector<std::pair<Buffer, Buffer>> handovers_;
};

} // namespace

std::string printHoms(const Program& program, Text& out) {
  std::vector<HomReaches> all(program.forms.size());
  for (std::size_t at = 0; at < all.size(); ++at)
    all[at].reaches = reachesOf(program.forms[at], all[at].definitions);
  std::vector<std::string> homs(all.size());
  for (std::size_t at = 0; at < all.size(); ++at)
    homs[at] = HomPrinter(program, all, at, out).print();
  return printArray("mdh_hom", program.symbol + "_homs", homs, out);
}

} // namespace mdh::codegen
