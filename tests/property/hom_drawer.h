// Draws one hom: its dimensions and inputs, and then what it makes of them.
#pragma once

#include "ir/views.h"
#include "tests/property/accesses.h"
#include "tests/property/operators.h"

namespace mdh::property {

ir::Scalar drawScalar(Random& random);
bool isExtreme(ir::Combine op);
Dimensions joined(Dimensions first, const Dimensions& second);

class HomDrawer {
public:
  /// The hom reads `incoming`, a temporary, if there is one. If it `feeds` a later hom, it fills a new one.
  HomDrawer(NestBuilder& builder, ir::Buffer incoming, bool feeds);

  /// Adds a hom of the basic family to the nest, and returns the temporary that it fills.
  ir::Buffer draw();
  void drawWithOperators();
  void drawForLanes();

private:
  bool slides() const;
  std::pair<int, int> drawRanks();
  void drawDimensions();
  void drawConditions();
  void drawSkip(const std::vector<Value>& leaves);

  ir::Scalar inputType();
  void addInput(const Axes& axes);
  Dimensions subsetOf(const Dimensions& dimensions, int percent);
  void drawContractionInputs();
  void drawWindowInputs();
  void drawInputs();
  Value drawValue(ir::Scalar scalar); ///< It depends on every input.
  Value freshInput(ir::Scalar scalar, Data data);

  void addToBody(ir::Stmt stmt, bool conditional);
  void drawStore();
  ir::Expr drawTerm(ir::Combine op, ir::Scalar scalar, bool hasNaNs);
  ir::Combine drawCombine(ir::Scalar scalar);
  void storeInFinish(const ir::Expr& value);
  void drawFollowers(ir::Accumulator& result, ir::Update& update);
  void drawInitAndFinish(const ir::Accumulator& result, Data start);
  void drawResult();
  ir::Buffer feed();

  /// A result that has no start or target yet.
  struct Draft {
    ir::Accumulator result;
    std::vector<Data> starts; ///< For each component.
    std::function<ir::Update()> drawUpdate;
  };
  /// What the body does with the running value after an update, at each point of a box.
  using Observer = std::function<ir::Block(const ir::Update& update, const Dimensions& box)>;

  // ordered_results.cpp
  Draft draftBuiltIn();
  Draft draftUsers(bool needsTargets);
  void drawUpdates(const Draft& draft, const Observer& observe);
  void drawTargets(Draft& draft, const Dimensions& box);
  void drawStartAndEnd(Draft& draft);
  ir::Stmt storeOf(const ir::Expr& value, const Dimensions& box);
  void drawUsersResult();
  void drawScan();
  void drawScanInPlace(const ir::Accumulator& result, Data data);
  void drawCompaction();
  void drawOrderedResults(bool scans);

  // scatters.cpp
  struct Bins {
    ir::Dimension dimension;
    std::function<ir::Expr()> drawBin;
  };
  ir::Expr drawBinCount();
  ir::Expr drawKey(const Dimensions& box, const ir::Expr& count);
  Bins drawBins(bool inRows);
  Bins forEachPoint(const Bins& bins);
  ir::Element drawCursors(const ir::Dimension& bins, ir::Scalar scalar, Data start);
  void drawScatter(bool isScan, bool inRows);
  void drawCountingSort();
  void drawScatters();

  // lanes.cpp
  void drawControlFlow();
  void drawStructStore();

  NestBuilder& builder_;
  Random& random_;
  ir::Buffer incoming_;
  bool feeds_, plain_;
  bool skips_ = false; ///< Some points leave the body at once, as with `continue`.
  ir::Scalar scalar_;
  ir::Category category_ = ir::Category::Elementwise;
  ir::Hom hom_;
  AccessDrawer accesses_;
  Dimensions outer_, inner_;
  std::vector<ir::Expr> incomingAt_;
  std::vector<Value> inputs_, leaves_;
};

} // namespace mdh::property
