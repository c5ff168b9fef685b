#include "codegen/print/host.h"
#include "codegen/print/host_function.h"
#include "codegen/tuning/tunable.h"

#include <limits>

namespace mdh::codegen {
namespace {

using namespace ir;

std::vector<Var> knownAfterSetup(const Program& program) {
  std::vector<Var> known = program.nest.parameters;
  known.insert(known.end(), program.derived.begin(), program.derived.end());
  return program.scheduling.isTrial ? known : joined(known, program.pieceValues);
}

class ChoosePrinter {
public:
  ChoosePrinter(const Program& program, const std::vector<KernelEntry>& entries)
      : program_(program), entries_(entries), function_(program, knownAfterSetup(program)), out_(function_.body) {
    const DeviceFacts& facts = deviceFacts();
    for (const Var& fact : {facts.vectorBytes, facts.workers, facts.cacheBytes, facts.localBytes, facts.groupItems})
      function_.names.bind(fact.get(), "device->" + fact->name);
    function_.names.bind(facts.matrixLocalBytes.get(), "MDH_MATRIX_LOCAL_BYTES(device)");
    for (const Form& form : program.forms)
      function_.names.bind(form.parts.get(), function_.slotOf(form.parts));
  }

  Slots print(Text& file) {
    out_.line("int launched = 0;");
    if (program_.scheduling.isTrial) // It has no `prepare`.
      for (const Form& form : program_.forms)
        for (const auto& [variable, whole] : form.wholeValues())
          out_.line(function_.names.bind(variable.get(), function_.slotOf(variable)) + " = " + function_.print(whole) +
                    ';');
    if (!program_.scheduling.tunings.empty() && !program_.scheduling.isTrial)
      printSelection();
    for (const Buffer& buffer : program_.buffers)
      if (buffer->memory == Memory::Temporary)
        setSize(buffer, program_.positionOf(buffer) < program_.nest.buffers.size() ? bytesOf(buffer) : number(0));
    out_.open("if (device->is_gpu)");
    function_.names.enterScope();
    const Var narrow = makeVar("has_narrow_index", Scalar::Bool);
    out_.line("MDH_UNUSED const bool " + function_.names.declare(narrow.get(), narrow->name) + " = " +
              function_.print(fitsNarrowIndex(program_)) + ';');
    out_.open("if (device->api == MDH_API_CUDA)");
    printPlan(program_.cuda, cast(Scalar::Index, narrow));
    out_.reopen("} else {");
    printPlan(program_.gpu, cast(Scalar::Index, narrow));
    out_.close();
    function_.names.leaveScope();
    out_.reopen("} else {");
    printPlan(program_.cpu, number(0));
    out_.close();
    out_.line("return launched;");
    function_.finish(
        "static int " + program_.symbol +
            "_choose(MDH_UNUSED mdh_value* values, const mdh_device_facts* device, MDH_UNUSED mdh_launch* launches)",
        file);
    Slots used = function_.usedValues();
    used.merge(function_.usedAddresses());
    return used;
  }

private:
  void setSize(const Buffer& buffer, const Expr& bytes) {
    out_.line("values[" + std::to_string(program_.slotOf(buffer)) + "].i64 = " + function_.print(bytes) + ';');
  }

  void printSelection() {
    const Tunable tunable(program_.nest, program_.forms);
    if (tunable.sizes().empty())
      return;
    const auto declare = [&](const std::string& type, const std::string& stem,
                             const std::vector<std::string>& elements) {
      std::string name = function_.names.fresh(stem);
      out_.line(type + ' ' + name + "[] = {" + join(elements) + "};");
      return name;
    };
    std::vector<std::string> rows, sizes;
    for (const Tuning* tuning : program_.scheduling.tunings) {
      std::vector<std::string> tuned;
      for (const auto& [name, size] : tuning->sizes)
        tuned.push_back(std::to_string(size));
      const TunedDevice& device = tuning->device;
      rows.push_back('{' +
                     join({device.model.empty() ? "0" : stringLiteral(device.model),
                           std::to_string(static_cast<int>(device.api)), device.isGpu ? "1" : "0",
                           std::to_string(device.vectorBytes), declare("static const index_t", "tuned_sizes", tuned)}) +
                     '}');
    }
    for (const auto& [name, size] : tunable.sizes())
      sizes.push_back(function_.print(size));
    const std::string arguments =
        join({declare("static const mdh_tuning", "tunings", rows), std::to_string(rows.size()), "device",
              declare("const index_t", "sizes", sizes), std::to_string(sizes.size())});
    const Var& selected = program_.scheduling.selected;
    out_.line("MDH_UNUSED const index_t " + function_.names.declare(selected.get(), selected->name) +
              " = mdh_nearest_tuning(" + arguments + ");");
  }

  void printPlan(const Plan& plan, const Expr& entryOffset) {
    for (const HomPlan& hom : plan.homs) {
      const Form& form = hom.main.form;
      out_.open("if (" + function_.print(hasWork(*hom.hom, form)) + ')');
      if (hom.stages().size() == 1 && form.dimensionsWhere(true).empty()) {
        printStage(hom.main, entryOffset, nullptr);
      } else {
        out_.open("if (" + function_.print(negation(hasFlag(form.role, PieceFlag::OnlyCombines))) + ')');
        out_.line(function_.slotOf(form.parts) + " = 0;");
        out_.open("if (" + function_.print(less(number(0), form.pointsWhere(true))) + ')');
        printStage(hom.main, entryOffset, &hom);
        out_.close();
        out_.close();
        printRecomposition(hom, entryOffset);
      }
      out_.close();
    }
  }

  void printRecomposition(const HomPlan& hom, const Expr& entryOffset) {
    if (!hom.recomposition)
      return;
    const Form& form = hom.main.form;
    const Expr hasBins = less(number(0), form.parts * hom.recomposition->form.pointsWhere(false));
    const Expr isUnfinished =
        either(both(boolConstant(!form.finish.block.empty()), notEqual(form.parts, number(1))), isSet(form.role));
    out_.open("if (" + function_.print(form.scatters.empty() ? isUnfinished : hasBins) + ')');
    printStage(*hom.recomposition, entryOffset, nullptr);
    if (form.scansBins()) {
      out_.line("const mdh_launch scan_launch = launches[launched - 2];");
      out_.line("launches[launched - 2] = launches[launched - 1];");
      out_.line("launches[launched - 1] = scan_launch;");
    }
    out_.close();
  }

  /// `whole` is given for the stage that decides on the parts.
  void printStage(const Stage& stage, const Expr& entryOffset, const HomPlan* whole) {
    out_.open("do");
    for (const Variant& variant : stage.variants) {
      out_.comment(variant.name);
      Expr when = variant.schedule.when;
      if (variant.schedule.needsNarrowIndex)
        when = both(isSet(entryOffset), when);
      if (whole && !servesPieces(stage.form, variant.schedule))
        when = both(negation(isSet(stage.form.role)), when);
      out_.open(isNumber(when, 1) ? "" : "if (" + function_.print(when) + ')');
      function_.names.enterScope();
      printVariant(variant, entryOffset, whole);
      function_.names.leaveScope();
      out_.close();
    }
    out_.line("return -1;");
    out_.close("} while (0);");
  }

  static std::vector<const Variant*> totalsFor(const Variant& variant, const HomPlan* whole) {
    std::vector<const Variant*> totals;
    for (const Stage& stage : whole ? std::span(whole->totals) : std::span<const Stage>())
      for (const Variant& each : stage.variants)
        if (each.schedule.name == variant.schedule.name)
          totals.push_back(&each);
    return totals;
  }

  void printVariant(const Variant& variant, const Expr& entryOffset, const HomPlan* whole) {
    const Schedule& schedule = variant.schedule;
    for (const Parameter& parameter : schedule.parameters) {
      const std::string value = function_.print(parameter.value);
      const std::string name =
          function_.names.bind(parameter.var.get(), function_.names.freshMacro(parameter.var->name));
      const bool isPassed = parameter.binding == Binding::Argument;
      out_.line("MDH_UNUSED const index_t " + name + " = " + (isPassed ? function_.slotOf(parameter.var) + " = " : "") +
                value + ';');
    }
    const DeviceFacts& facts = deviceFacts();
    const std::vector<const Variant*> totals = totalsFor(variant, whole);
    Expr fits = both(lessEqual(schedule.itemsPerGroup(), facts.groupItems),
                     lessEqual(schedule.groupCount(), number(std::numeric_limits<std::int32_t>::max())));
    for (const Variant* each : joined(totals, {&variant}))
      fits = both(fits, lessEqual(localBytesOf(each->kernel),
                                  schedule.multipliesMatrices() ? facts.matrixLocalBytes : facts.localBytes));
    out_.open("if (" + function_.print(fits) + ')');
    Expr onlyTotals = boolConstant(false);
    if (whole) {
      const Form& form = whole->main.form;
      out_.line(function_.slotOf(form.parts) + " = " + function_.print(keptPartsOf(form, schedule)) + ';');
      for (const Buffer& scratch : form.scratch())
        setSize(scratch, select(usesPartials(form, schedule), bytesOf(scratch), number(0)));
      if (!totals.empty() && !form.scansBins())
        onlyTotals = hasFlag(form.role, PieceFlag::OnlyTotals);
      for (const Variant* each : totals)
        printLaunch(*each, form.scansBins() ? boolConstant(true) : leavesUnfinished(form, schedule), entryOffset,
                    both(boolConstant(!form.scansBins()), negation(onlyTotals)));
    }
    printLaunch(variant, negation(onlyTotals), entryOffset, boolConstant(false));
    out_.line("break;");
    out_.close();
  }

  void printLaunch(const Variant& variant, const Expr& when, const Expr& entryOffset, const Expr& feedsNext) {
    const std::size_t entry = entryOf(entries_, variant);
    // A kernel for a CPU takes its local memory from the host even where its OpenCL twin declares it.
    const bool takesLocal = entries_[entry].device.takesLocal || !entries_[entry].cpuName.empty();
    out_.line(
        (isNumber(when, 1) ? "" : "if (" + function_.print(when) + ") ") + "launches[launched++] = (mdh_launch){" +
        join({function_.print(number(static_cast<std::int64_t>(entry)) + entryOffset),
              function_.print(variant.schedule.groupCount()), function_.print(variant.schedule.itemsPerGroup()),
              function_.print(takesLocal ? localBytesOf(variant.kernel) : number(0)), function_.print(feedsNext)}) +
        "};");
  }

  const Program& program_;
  const std::vector<KernelEntry>& entries_;
  HostFunction function_;
  Text& out_;
};

} // namespace

Expr hasWork(const Hom& hom, const Form& form) {
  return both(both(hom.when ? hom.when : boolConstant(true), less(number(0), form.pointsWhere(false))),
              negation(hasFlag(form.role, PieceFlag::IsSkipped)));
}

Slots printChoose(const Program& program, const std::vector<KernelEntry>& entries, Text& out) {
  return ChoosePrinter(program, entries).print(out);
}

} // namespace mdh::codegen
