// The nest's `Argument` buffers: their views, their footprints, and which of them may overlap.
#pragma once

#include "frontend/analysis/extents.h"
#include "frontend/analysis/legality.h"

namespace mdh::analysis {

class ArgumentBuffers {
public:
  ArgumentBuffers(const Program& program, const Legality& legality, Setup& setup, IndexForms& forms);

  /// The same code with views in place of sites.
  Expr withViews(const Expr& expr) const;
  Block withViews(const Block& block) const;
  /// The same for code in `setup`, which reads through flat buffers of its own: a view's strides may not be known yet.
  Block forHost(const Block& block);
  Buffer flatBuffer(const Root* root, Scalar element);
  void adopt(const Root* root, const Buffer& buffer) { others_.emplace_back(root, buffer); }
  const Root* rootOf(const Buffer& buffer) const;    ///< Null unless it is one of these.
  const void* storageOf(const Buffer& buffer) const; ///< Equal for all views of one root.

  /// What the homs do differently from the sequential program.
  struct Execution {
    std::size_t depth = 0;
    Updates reductions;
    /// The updates of scatters that the outermost loop carries. Nothing relies on their rows being apart.
    std::vector<const Stmt*> scatteredEverywhere;
    BufferSet homes;                 ///< The outer variables that the homs access.
    BufferSet inspected;             ///< Sites that `setup` reads.
    BufferSet displaced;             ///< Views whose loads are no longer in program order with the stores.
    std::vector<Footprint> sections; ///< The private ones, which the homs copy whole.
    /// The dimensions of each part, where sibling loops were distributed.
    std::vector<std::vector<ChainLoop>> innerChains;
    /// There, the target of each reduction with the views of its part. It may coincide with any other.
    std::vector<std::pair<Buffer, BufferSet>> innerTargets;
  };
  /// Gives the nest its footprints and overlap checks, and `setup` the guards on strides.
  void protect(const Execution& execution, Nest& nest);
  void guardStrides(const Legality& ofPart); ///< For a part of the program whose written subscripts are affine.

private:
  struct View {
    const Root* root = nullptr;
    Buffer buffer;
    Polynomial offset = {};
    std::vector<const Access*> accesses = {};
    Layout layout = {};
    bool isPinned = false; ///< It must not coincide with another.
    BufferSet rivals = {}; ///< Nor with one of these.
  };

  void shape(View& view);
  View* viewOf(const Buffer& buffer);
  void guardSection(const Access& access, const Bounds& section, Extents& extents);
  std::optional<Extent> besideCounters(const Access& access, Extents& extents) const;
  Footprint footprintOf(const Access& access, const Accesses& accesses, Extents& extents) const;
  void guardStrides(const Legality& legality, Extents& extents, const std::vector<const Stmt*>& unguarded = {});
  void watch(const Root* root, Footprint footprint, Nest& nest) const;
  void watchHostReads(Nest& nest);
  void checkOverlaps(Nest& nest);
  static bool mayOverlap(const Root& first, const Root& second);
  bool isCarried(const Reference& one, const Reference& other) const;
  bool guardJointRows(const View& written, const std::vector<const Access*>& accesses, const Layout& layout,
                      const Expr& sameStrides);
  bool mayCoincide(const View& written, const View& other);

  const Program& program_;
  const Legality& legality_;
  Setup& setup_;
  IndexForms& forms_;
  Updates noUpdates_;
  Accesses accesses_;
  std::list<View> views_;
  std::unordered_map<Expr, Expr> viewed_;
  std::vector<std::pair<const Root*, Buffer>> others_;
  std::size_t depth_ = 0;
  std::vector<std::vector<ChainLoop>> chains_; ///< Of loops that are dimensions.
};

} // namespace mdh::analysis
