#include "codegen/schedule/envelopes.h"

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/bands.h"

namespace mdh::codegen {

using namespace ir;

std::vector<Envelope> envelopesOf(const Form& form, const std::vector<Expr>& extents, std::size_t along,
                                  Block& definitions) {
  const Block code = form.allCode();
  const BandFinder bandOf =
      bandsOf(form, code, extents, form.dimensions[along].index, {number(0), extents[along] - number(1)}, definitions);
  const auto join = [&](Op op, Expr& sofar, const Expr& next) {
    sofar = sofar == next ? sofar : named(definitions, "bound", binary(op, sofar, next));
  };
  std::vector<Envelope> envelopes;
  forEachAccess(code, [&](const Element& element, bool isStore) {
    if (element.buffer->memory != Memory::Argument)
      return;
    const Band found = bandOf(flatIndex(element.buffer, element.subscripts), nullptr)
                           .value_or(Band{number(0), number(0), number(0), boolConstant(false)});
    const auto known = std::ranges::find_if(envelopes, [&](const Envelope& other) {
      return other.buffer == element.buffer && other.isStore == isStore && other.slope == found.slope;
    });
    if (known == envelopes.end()) {
      envelopes.push_back({element.buffer, isStore, found.slope, found.low, found.high, found.holds});
      return;
    }
    join(Op::Min, known->first, found.low);
    join(Op::Max, known->last, found.high);
    join(Op::And, known->holds, found.holds);
  });
  return envelopes;
}

} // namespace mdh::codegen
