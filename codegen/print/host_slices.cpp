#include "codegen/print/host_slices.h"

#include "codegen/lower/row_walk.h"
#include "codegen/schedule/envelopes.h"
#include "codegen/schedule/profile.h"
#include "ir/slice.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t everywhere = std::int64_t{1} << 60;

/// Products find their data in the caches anyway, and the groups of the others are unequal or wait for each other.
bool maySlice(const Form& form) {
  return form.constraints.empty() && form.scatters.empty() && !form.isOrdered() && !Profile(form).outerProduct;
}

/// The outermost concatenated axis; and the innermost, if a call may join the others to it.
std::vector<std::size_t> axesToSlice(const Variant& variant, const Form& form) {
  const Schedule& schedule = variant.schedule;
  const Expr localBytes = localBytesOf(variant.kernel);
  for (const ScheduledLoop& loop : schedule.loops)
    if (const auto* groups = loop.size.as<Var>(); loop.layer == Layer::Groups)
      if (!groups || schedule.isFixedAtCompileTime(loop.size) || !isNumber(loop.walks, 1) || uses(localBytes, *groups))
        return {};
  std::vector<std::size_t> axes;
  for (const ScheduledLoop& loop : schedule.loops) {
    const Axis& axis = schedule.axes[loop.axis];
    if (loop.layer != Layer::Steps || axis.reduced || axis.dimensions.size() != 1 ||
        !schedule.find(loop.axis, Layer::Groups) || isNumber(extentOf(axis, form), 1))
      continue;
    if (axes.empty() || (axis.extent && schedule.laneAxis() == loop.axis))
      axes.push_back(loop.axis);
  }
  return axes;
}

std::vector<Var> knownAfterChoose(const Program& program) {
  std::vector<Var> known = program.uniforms;
  for (const Stage* stage : program.cpu.stages())
    for (const Variant& variant : stage->variants)
      for (const Parameter& parameter : variant.schedule.parameters)
        if (parameter.binding == Binding::Argument && !contains(known, parameter.var))
          known.push_back(parameter.var);
  return known;
}

class SlicePrinter {
public:
  explicit SlicePrinter(const Program& program)
      : program_(program), function_(program, knownAfterChoose(program)), out_(function_.body) {
    for (const char* fixed : {"cut_launch", "cut_envelopes"})
      function_.names.freshMacro(fixed);
    function_.names.bind(deviceFacts().vectorBytes.get(), "device->vector_bytes");
    function_.names.bind(wanted_.get(), function_.names.freshMacro("cut_grains"));
  }

  std::string print(Text& file) {
    std::size_t entry = 0; // The descriptor's kernels start with the CPU's, in this order.
    for (const HomPlan& hom : program_.cpu.homs)
      for (const Stage* stage : hom.stages())
        for (const Variant& variant : stage->variants) {
          if (stage == &hom.main && maySlice(stage->form))
            for (const std::size_t axis : axesToSlice(variant, stage->form))
              printCut(entry, stage->form, variant.schedule, axis);
          ++entry;
        }
    if (mostEnvelopes_ == 0)
      return "0";
    out_.line("return -1;");
    const std::string& symbol = program_.symbol;
    function_.finish("static int " + symbol +
                         "_cut(mdh_value* values, MDH_UNUSED const mdh_device_facts* device, mdh_launch* cut_launch, "
                         "long long " +
                         function_.print(wanted_) + ", mdh_envelope* cut_envelopes)",
                     file);
    file.line("static const mdh_slices " + symbol + "_slices = {" +
              join({"sizeof(mdh_slices)", std::to_string(mostEnvelopes_), symbol + "_cut"}) + "};");
    return '&' + symbol + "_slices";
  }

private:
  /// Group g has the positions `g * pitch + [0, reach]` at most: see `placeGroup` in lower.cpp.
  struct Cut {
    Expr groups, pitch, reach;
  };

  Cut cutOf(const Form& form, const Schedule& schedule, std::size_t axis, Block& block) const {
    const Expr extent = extentOf(schedule.axes[axis], form);
    const Expr grain = schedule.grainOf(axis), grains = named(block, "grains", divideUp(extent, grain));
    const Expr groups = named(block, "groups", maxOf(grains / wanted_, number(1)));
    const Expr pitch = named(block, "pitch", grains / groups * grain);
    const Expr inset = schedule.walksRows && schedule.laneAxis() == axis ? mostInsetOf(form, schedule) : number(0);
    return {groups, pitch, named(block, "reach", minOf(pitch + grains % groups * grain + inset, extent) - number(1))};
  }

  /// The fields `first`, `end` and `stride`.
  static Values bytesOf(const Envelope& envelope, const Cut& cut) {
    const auto inBytes = [&](const Expr& elements, std::int64_t otherwise) {
      return select(envelope.holds, elements * number(sizeOf(envelope.buffer->element.scalar)), number(otherwise));
    };
    const Expr across = envelope.slope * cut.reach;
    return {inBytes(envelope.first + minOf(across, number(0)), -everywhere),
            inBytes(envelope.last + maxOf(across, number(0)) + number(1), everywhere),
            inBytes(envelope.slope * cut.pitch, 0)};
  }

  void printCut(std::size_t entry, const Form& form, const Schedule& schedule, std::size_t axis) {
    Block block;
    for (const Parameter& parameter : schedule.parameters)
      if (parameter.binding == Binding::Macro)
        block.emplace_back(Let{parameter.var, parameter.value});
    const Cut cut = cutOf(form, schedule, axis, block);
    Values extents;
    for (const Dimension& dimension : form.dimensions)
      extents.push_back(dimension.extent);
    for (const Axis& each : schedule.axes)
      if (each.extent)
        extents[each.dimensions.front()] = each.extent;
    const std::size_t along = schedule.axes[axis].dimensions.front();
    const std::vector<Envelope> envelopes = envelopesOf(form, extents, along, block);
    mostEnvelopes_ = std::max(mostEnvelopes_, envelopes.size());
    Block results{Let{indexVar("groups"), cut.groups}};
    for (const Envelope& envelope : envelopes)
      for (const Expr& field : bytesOf(envelope, cut))
        results.emplace_back(Let{indexVar("field"), field});

    out_.open("if (cut_launch->kernel == " + std::to_string(entry) + " && " +
              function_.print(less(number(1), extents[along])) + ')');
    function_.names.enterScope();
    function_.print(withoutDeadCode(block, readIn(results)));
    for (std::size_t at = 0; at < envelopes.size(); ++at) {
      std::vector<std::string> fields{std::to_string(program_.positionOf(envelopes[at].buffer)),
                                      envelopes[at].isStore ? "MDH_WRITE" : "MDH_READ"};
      for (const Expr& field : bytesOf(envelopes[at], cut))
        fields.push_back(function_.print(field));
      out_.line("cut_envelopes[" + std::to_string(at) + "] = (mdh_envelope){" + join(fields) + "};");
    }
    for (const ScheduledLoop& loop : schedule.loops)
      if (loop.layer == Layer::Groups)
        set(loop.size, loop.axis == axis ? cut.groups : number(1));
    // The data of a slice are in the caches, where the next step wants its results. Prefetches cost Jacobi a tenth.
    set(schedule.streams, number(0));
    set(schedule.readAhead, number(0));
    out_.line("cut_launch->groups = " + function_.print(cut.groups) + ';');
    out_.line("return " + std::to_string(envelopes.size()) + ';');
    function_.names.leaveScope();
    out_.close();
  }

  void set(const Expr& argument, const Expr& value) {
    if (argument && argument.as<Var>())
      out_.line(function_.slotOf(*argument.as<Var>()) + " = " + function_.print(value) + ';');
  }

  const Program& program_;
  HostFunction function_;
  Text& out_;
  Var wanted_ = indexVar("grains");
  std::size_t mostEnvelopes_ = 0;
};

} // namespace

std::string printSlices(const Program& program, Text& out) {
  return program.nest.rowBuffers.empty() ? SlicePrinter(program).print(out) : "0";
}

} // namespace mdh::codegen
