#include "codegen/print/host_region.h"

#include "codegen/print/host_passes.h"
#include "codegen/print/host_slices.h"
#include "codegen/print/inspection.h"
#include "ir/walk.h"

namespace mdh::codegen {
namespace {

/// Returns the function's name, or a null pointer if the code accesses no memory.
std::string printInspection(const Program& program, const Block& code, const std::vector<Var>& known,
                            const std::string& name, Text& out) {
  const Block inspection = inspectionOf(code);
  if (inspection.empty())
    return "0";
  HostFunction function(program, known);
  int passes = 0;
  function.printLoopsWith([&](const ir::For& loop) {
    return !hasTouch(loop) && printSharedPass(loop, program, name + "_pass_" + std::to_string(++passes), function, out);
  });
  function.print(inspection);
  function.finish("static void " + name + "(const mdh_value* values, mdh_touch* touch_row, void* survey_state)", out);
  return name;
}

/// The survey without its own reports, which leave only their reads behind.
Block readsOf(const Block& survey) {
  return ir::replaceStmts(survey, [](const ir::Stmt& stmt) -> std::optional<Block> {
    const auto* report = stmt.as<ir::Effect>();
    if (report == nullptr)
      return std::nullopt;
    Block reads;
    std::vector<Expr> parts = report->operands[0].operands();
    parts.push_back(report->operands[1]);
    for (const Expr& part : parts)
      reads.emplace_back(ir::Let{ir::makeVar("part", part.type()), part});
    return reads;
  });
}

bool readsRows(const Block& code, const ir::Nest& nest) {
  return ir::anyNode(code, [&](const Expr& node) {
    const auto* load = node.as<ir::Load>();
    return load != nullptr && std::ranges::count(nest.rowBuffers, load->buffer, &ir::RowBuffer::buffer) != 0;
  });
}

} // namespace

std::string printRegionNest(const Program& program, const std::vector<std::string>& fusions, Text& out) {
  std::string symbol = program.symbol + "_in_region";
  const ir::Nest& nest = program.nest;
  const Block surveyReads = readsOf(nest.survey);
  const bool surveyReadsRows = readsRows(surveyReads, nest);
  const std::string survey =
      surveyReadsRows ? "0" : printInspection(program, surveyReads, nest.parameters, symbol + "_inspect_survey", out);
  const std::string prepare = printInspection(program, nest.setup, nest.parameters, symbol + "_inspect_prepare", out);
  const std::string epilogue =
      printInspection(program, nest.epilogue, program.uniforms, symbol + "_inspect_epilogue", out);
  const std::string slices = printSlices(program, out);
  std::vector<std::string> addresses;
  addresses.reserve(fusions.size());
  for (const std::string& fusion : fusions)
    addresses.push_back('&' + fusion);
  if (!fusions.empty())
    out.line("static const mdh_fusion* const " + symbol + "_fusions[] = {" + join(addresses) + "};");
  out.open("MDH_HIDDEN const mdh_region_nest " + symbol + " =");
  out.line(".size = sizeof(mdh_region_nest),");
  out.line(".nest = &" + program.symbol + ',');
  out.line(".inspect_survey = " + survey + ',');
  out.line(".inspect_prepare = " + prepare + ',');
  out.line(".inspect_epilogue = " + epilogue + ',');
  if (surveyReadsRows)
    out.line(".survey_reads_rows = 1,");
  out.line(".slices = " + slices + ',');
  if (!fusions.empty()) {
    out.line(".fusion_count = " + std::to_string(fusions.size()) + ',');
    out.line(".fusions = " + symbol + "_fusions,");
  }
  out.close("};");
  return symbol;
}

} // namespace mdh::codegen
