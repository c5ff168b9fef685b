#include "frontend/analysis/memory.h"

#include "ir/views.h"

#include <span>

namespace mdh::analysis {
namespace {

/// Proving that two views may coincide compares all pairs of their accesses.
constexpr std::size_t maxCoincidenceTests = 400;

/// In a flat array a smaller constant factor is more likely a convolution's stride than a row's length.
constexpr std::int64_t shortestGuessedRow = 8;

Expr keyOf(const Buffer& site, const Polynomial& element) { return load(site, {element.toExpr()}); }

void addFootprint(Footprint footprint, Nest& nest) {
  if (isFalse(footprint.when))
    return;
  if (isTrue(footprint.when))
    footprint.when = {};
  const auto isSameStep = [](const Footprint::Step& one, const Footprint::Step& other) {
    return one.count == other.count && one.stride == other.stride;
  };
  for (Footprint& known : nest.footprints) {
    if (known.buffer != footprint.buffer || known.when != footprint.when || known.first != footprint.first ||
        !std::ranges::equal(known.steps, footprint.steps, isSameStep))
      continue;
    known.use = known.use == footprint.use ? known.use : Footprint::Use::Write;
    return;
  }
  nest.footprints.push_back(std::move(footprint));
}

/// Within one point of the dimensions. An inspector then sees what the nest sees, even if the nest works in place.
bool precedesAllStores(const Access& access, const Accesses& accesses, const std::vector<ChainLoop>& dimensions) {
  const auto repeats = [&](const Frame* frame) {
    return frame->kind == Frame::Kind::Repeated ||
           (frame->var && std::ranges::count(dimensions, frame->var, &ChainLoop::var) == 0);
  };
  const auto first = std::ranges::find_if(accesses.all, [&](const Access& other) {
    return &other == &access || (other.writes && other.buffer->memory != Memory::Private);
  });
  return &*first == &access && std::ranges::none_of(pathTo(access.point.frame), repeats);
}

} // namespace

ArgumentBuffers::ArgumentBuffers(const Program& program, const Legality& legality, Setup& setup, IndexForms& forms)
    : program_(program), legality_(legality), setup_(setup), forms_(forms), accesses_(program, noUpdates_) {
  for (const Access& access : accesses_.all) {
    const Root* root = program.siteOf(access.buffer).root;
    if (root->kind == Root::Kind::Private)
      continue;
    const Polynomial offset = legality.isSplit(root) ? runTimeOffsetOf(access.element, setup) : Polynomial();
    auto view = std::ranges::find_if(views_, [&](const View& known) {
      return known.root == root && known.buffer->element == access.buffer->element && known.offset == offset;
    });
    if (view == views_.end())
      view = views_.insert(view, {root, access.buffer, offset});
    view->accesses.push_back(&access);
  }
  for (View& view : views_)
    shape(view);
  for (const OuterVariable& variable : program.outerVariables)
    others_.emplace_back(variable.root, variable.home);
}

void ArgumentBuffers::shape(View& view) {
  const Type element = view.buffer->element;
  std::vector<Polynomial> positions;
  for (const Access* access : view.accesses)
    positions.push_back(access->element - view.offset);
  view.layout = delinearize(positions, *view.root, setup_);
  splitConstantRows(view.layout, *view.root, {sizeOf(element.scalar), shortestGuessedRow}, setup_);
  dropUnusedAxes(view.layout);
  // The bins of a scatter are numbered along the last axis.
  if (legality_.isReducedInto(view.root) &&
      (view.layout.strides.empty() || asInteger(expressionOf(view.layout.strides.back())) != 1)) {
    view.layout.strides.push_back({1, {}});
    for (Subscripts& subscripts : view.layout.subscripts)
      subscripts.emplace_back();
  }
  BufferNode description{view.root->name, element};
  description.offset = view.offset.isZero() ? Expr() : view.offset.toExpr();
  for (const Term& stride : view.layout.strides)
    description.strides.push_back(expressionOf(stride));
  view.buffer = makeBuffer(std::move(description));
  for (std::size_t position = 0; position < view.accesses.size(); ++position) {
    std::vector<Expr> subscripts;
    for (const Polynomial& subscript : view.layout.subscripts[position])
      subscripts.push_back(subscript.toExpr());
    const Access& access = *view.accesses[position];
    viewed_[keyOf(access.buffer, access.element)] = load(view.buffer, std::move(subscripts));
  }
}

Expr ArgumentBuffers::withViews(const Expr& expr) const {
  return rewrite(expr, [&](const Expr& node) -> Expr {
    const auto* access = node.as<Load>();
    if (access == nullptr || access->buffer->memory != Memory::Argument || !program_.sites.contains(access->buffer))
      return {};
    const Expr& viewed = viewed_.at(keyOf(access->buffer, Polynomial(node.operand(0))));
    std::vector<Expr> subscripts;
    for (const Expr& subscript : viewed.operands())
      subscripts.push_back(withViews(subscript));
    return load(viewed.as<Load>()->buffer, std::move(subscripts));
  });
}

Block ArgumentBuffers::withViews(const Block& block) const {
  Block result;
  for (const Stmt& stmt : block) {
    if (const auto* store = stmt.as<Store>()) {
      const Expr element = withViews(load(store->buffer, store->subscripts));
      result.emplace_back(Store{element.as<Load>()->buffer, element.operands(), withViews(store->value)});
    } else {
      result.push_back(mapParts(
          stmt, [&](const Expr& expr) { return withViews(expr); },
          [&](const Block& inner) { return withViews(inner); }));
    }
  }
  return result;
}

Buffer ArgumentBuffers::flatBuffer(const Root* root, Scalar element) {
  for (const auto& [owner, buffer] : others_)
    if (owner == root && buffer->element == element && buffer->rank() == 1)
      return buffer;
  return others_.emplace_back(root, makeBuffer({root->name, element, Memory::Argument, {}, {indexConstant(1)}})).second;
}

Block ArgumentBuffers::forHost(const Block& block) {
  const Replacement flatten = [&](const Expr& node) -> Expr {
    const auto* access = node.as<Load>();
    if (access == nullptr || access->buffer->memory != Memory::Argument || !program_.sites.contains(access->buffer))
      return {};
    return load(flatBuffer(program_.siteOf(access->buffer).root, node.type().scalar),
                {rewrite(node.operand(0), flatten)});
  };
  return rewrite(block, flatten);
}

ArgumentBuffers::View* ArgumentBuffers::viewOf(const Buffer& buffer) {
  const auto view = std::ranges::find(views_, buffer, &View::buffer);
  return view == views_.end() ? nullptr : &*view;
}

const Root* ArgumentBuffers::rootOf(const Buffer& buffer) const {
  if (const auto view = std::ranges::find(views_, buffer, &View::buffer); view != views_.end())
    return view->root;
  for (const auto& [root, other] : others_)
    if (other == buffer)
      return root;
  return nullptr;
}

const void* ArgumentBuffers::storageOf(const Buffer& buffer) const {
  const Root* root = rootOf(buffer);
  return root != nullptr ? static_cast<const void*>(root) : buffer.get();
}

/// Under a condition on what the nest computes, `y[i]` is taken to exist for each iteration of a loop that runs to its
/// end.
std::optional<Extent> ArgumentBuffers::besideCounters(const Access& access, Extents& extents) const {
  const auto isSequential = [&](const Var& used) {
    return forms_.isLoop(used) &&
           std::ranges::count(std::span(program_.chain).first(depth_), used, &ChainLoop::var) == 0;
  };
  const bool mayEndEarly = std::ranges::any_of(pathTo(access.point.frame), [](const Frame* frame) {
    return frame->kind == Frame::Kind::Skippable || frame->kind == Frame::Kind::Repeated;
  });
  // `j < length[i]` says that the array may end there.
  const auto boundsCounterByData = [&](const Frame* frame) {
    if (!frame->var && !frame->condition)
      return false;
    const Expr test = frame->var ? less(frame->begin, frame->end) : frame->condition;
    const auto isData = [&](const Var& used) { return !forms_.followsLoops(used) && !setup_.isUniform(used); };
    return (readsMemory(test) || anyVariable(test, isData)) &&
           anyVariable(withoutLoads(test), [&](const Var& used) { return forms_.followsLoops(used); });
  };
  if (!hasPlainCounters(access.element, forms_) ||
      (mayEndEarly && anyVariable(access.element.toExpr(), isSequential)) ||
      std::ranges::any_of(pathTo(access.point.frame), boundsCounterByData))
    return std::nullopt;
  return extents.hull(access.point, access.element);
}

Footprint ArgumentBuffers::footprintOf(const Access& access, const Accesses& accesses, Extents& extents) const {
  const Site& site = program_.siteOf(access.buffer);
  const Buffer& buffer = viewed_.at(keyOf(access.buffer, access.element)).as<Load>()->buffer;
  const Footprint::Use use = access.writes ? Footprint::Use::Write : Footprint::Use::Read;
  const Frame* frame = accesses.surestFrameOf(access);
  const auto within = [&](const Expr& firstByte, const Expr& bytes) {
    const Expr size = indexConstant(sizeOf(buffer->element.scalar));
    return Footprint{buffer, use, extents.mayReach(frame), firstByte / size, {{bytes / size, indexConstant(1)}}};
  };
  const auto promised = std::ranges::find(program_.bounds, site.root, &Bounds::root);
  if (promised != program_.bounds.end() && (!forms_.isAffine(access.element) || !extents.hasPlainLoops(frame)))
    return within(promised->first, promised->size);
  if (site.root->bytes && !forms_.isAffine(access.element))
    return within(indexConstant(0), site.root->bytes);
  if (const std::optional<Extent> extent = extents.exact(frame, access.point, access.element)) {
    const bool overwrites = !access.reads && extent->isDense && frame == access.point.frame;
    return {buffer, overwrites ? Footprint::Use::Overwrite : use, extent->when, extent->first, extent->steps};
  }
  if (promised != program_.bounds.end())
    return within(promised->first, promised->size);
  if (site.root->bytes)
    return within(indexConstant(0), site.root->bytes);
  const std::optional<Extent> extent = besideCounters(access, extents);
  if (!extent)
    refuse(Message::UnknownExtent, site.location, {site.text, site.root->name});
  const Expr when = site.root->isNonNull ? both(site.root->isNonNull, extent->when) : extent->when;
  return {buffer, use, when, extent->first, extent->steps};
}

/// Where the extent depends on what the nest computes, the clause is taken on trust.
void ArgumentBuffers::guardSection(const Access& access, const Bounds& section, Extents& extents) {
  const std::optional<Extent> extent = extents.exact(access.point.frame, access.point, access.element);
  if (!extent)
    return;
  const Expr size = indexConstant(sizeOf(access.buffer->element.scalar));
  const Expr first = section.first / size;
  const Expr isWithin = both(lessEqual(first, extent->lowest()), less(extent->highest(), first + section.size / size));
  setup_.require(either(negation(extent->when), isWithin),
                 "an access to '" + section.root->name + "' leaves its private section");
}

void ArgumentBuffers::guardStrides(const Legality& ofPart) {
  Extents extents(program_, legality_.accesses(), setup_, forms_, 1);
  guardStrides(ofPart, extents);
}

void ArgumentBuffers::guardStrides(const Legality& legality, Extents& extents,
                                   const std::vector<const Stmt*>& unguarded) {
  for (const RootAccesses& root : legality.writtenRoots()) {
    if (std::ranges::all_of(root.accesses, [&](const Access* one) {
          return one->update != nullptr && contains(unguarded, one->point.stmt);
        }))
      continue;
    const Layout& layout = root.reliesOnRows ? root.rows : root.layout;
    // The runtime keeps rows behind pointers apart, and knows their lengths better.
    const bool hasOnlyItsPitch = root.root->pitch && layout.strides.size() == 2 &&
                                 layout.strides[0].atoms == std::vector<Expr>{root.root->pitch};
    if (layout.strides.size() == 1 || hasOnlyItsPitch || root.accesses[0]->buffer->memory == Memory::Temporary)
      continue;
    std::vector<Polynomial> offsets;
    const auto offsetOf = [&](const Access* access) {
      return root.isSplit ? runTimeOffsetOf(access->element, setup_) : Polynomial();
    };
    for (const Access* access : root.accesses)
      addOnce(offsets, offsetOf(access));
    for (const Polynomial& offset : offsets) {
      std::vector<Extents::Use> uses;
      for (std::size_t position = 0; position < root.accesses.size(); ++position)
        if (offsetOf(root.accesses[position]) == offset)
          uses.push_back({root.accesses[position]->point, &layout.subscripts[position], root.widths[position]});
      const std::string reason = "rows of '" + root.root->name + "' overlap";
      const Expr areDistinct = extents.distinctness(*root.root, layout.strides, uses);
      if (!areDistinct)
        refuse(Message::UncheckableGuard, program_.siteOf(root.accesses[0]->buffer).location, {reason});
      setup_.require(areDistinct, reason);
    }
  }
}

void ArgumentBuffers::protect(const Execution& execution, Nest& nest) {
  depth_ = execution.depth;
  chains_ = execution.innerChains;
  chains_.emplace_back(program_.chain.begin(), program_.chain.begin() + static_cast<std::ptrdiff_t>(depth_));
  const Accesses accesses(program_, execution.reductions);
  Extents extents(program_, accesses, setup_, forms_, depth_);
  Extents ofRoots(program_, legality_.accesses(), setup_, forms_, depth_);
  guardStrides(legality_, ofRoots, execution.scatteredEverywhere);
  for (const Access& access : accesses.all) {
    if (const Bounds* section = program_.privateSectionOf(program_.siteOf(access.buffer).root))
      guardSection(access, *section, extents);
    else if (access.buffer->memory == Memory::Argument)
      addFootprint(footprintOf(access, accesses, extents), nest);
  }
  for (const Footprint& section : execution.sections)
    addFootprint(section, nest);
  const auto pins = [&](const Access* one) {
    const bool isInspected = extents.inspected().contains(one->buffer) || ofRoots.inspected().contains(one->buffer);
    return program_.siteOf(one->buffer).isInBound || execution.inspected.contains(one->buffer) ||
           (isInspected && !precedesAllStores(*one, accesses_, chains_.back()));
  };
  for (View& view : views_)
    view.isPinned = execution.displaced.contains(view.buffer) || std::ranges::any_of(view.accesses, pins);
  for (const auto& [stmt, update] : execution.reductions)
    for (const Expr& target : update.targets())
      if (target.as<Load>() != nullptr && execution.innerChains.empty())
        viewOf(withViews(target).as<Load>()->buffer)->isPinned = true;
  for (const auto& [target, rivals] : execution.innerTargets)
    viewOf(target)->rivals.insert(rivals.begin(), rivals.end());
  for (const OuterVariable& variable : program_.outerVariables)
    if (variable.isAssigned && (variable.root->kind != Root::Kind::Sealed || execution.homes.contains(variable.home)))
      addFootprint({variable.home, Footprint::Use::Write, {}, indexConstant(0)}, nest);
  watchHostReads(nest);
  checkOverlaps(nest);
}

/// What the host reads in advance needs a footprint only if a write through another root may reach it.
void ArgumentBuffers::watch(const Root* root, Footprint footprint, Nest& nest) const {
  const bool mayChange = std::ranges::any_of(nest.footprints, [&](const Footprint& other) {
    return other.use != Footprint::Use::Read && mayOverlap(*root, *rootOf(other.buffer));
  });
  if (mayChange)
    addFootprint(std::move(footprint), nest);
}

void ArgumentBuffers::watchHostReads(Nest& nest) {
  const auto watchBytes = [&](const Root* root, std::int64_t offset, std::int64_t bytes) {
    watch(root,
          {flatBuffer(root, Scalar::U8),
           Footprint::Use::Read,
           root->isNonNull,
           indexConstant(offset),
           {{indexConstant(bytes), indexConstant(1)}}},
          nest);
  };
  for (const Setup::HoistedLoad& hoisted : setup_.hoistedLoads) {
    const Root* root = program_.siteOf(hoisted.load.as<Load>()->buffer).root;
    watch(root,
          {flatBuffer(root, hoisted.load.type().scalar), Footprint::Use::Read, hoisted.when, hoisted.load.operand(0)},
          nest);
  }
  for (const OuterVariable& variable : program_.outerVariables)
    if (!variable.isAssigned)
      watchBytes(variable.root, 0, sizeOf(variable.var->type.scalar));
  for (const Root& root : program_.roots)
    if (root.holder != nullptr)
      watchBytes(root.holder, root.offsetInHolder, sizeof(void*));
}

bool ArgumentBuffers::mayOverlap(const Root& first, const Root& second) {
  return &first != &second && first.kind != Root::Kind::Sealed && second.kind != Root::Kind::Sealed &&
         (first.kind == Root::Kind::Pointee || second.kind == Root::Kind::Pointee);
}

/// Repeats the dependence test as if both were one array.
bool ArgumentBuffers::mayCoincide(const View& written, const View& other) {
  if (written.isPinned || other.isPinned || written.rivals.contains(other.buffer) ||
      other.rivals.contains(written.buffer) || written.buffer->element != other.buffer->element ||
      written.buffer->rank() != other.buffer->rank() ||
      (written.accesses.size() * other.accesses.size() > maxCoincidenceTests))
    return false;
  Expr sameStrides = boolConstant(true);
  for (std::size_t axis = 0; axis < written.buffer->rank(); ++axis)
    if (written.buffer->strides[axis] != other.buffer->strides[axis])
      sameStrides = both(sameStrides, equal(written.buffer->strides[axis], other.buffer->strides[axis]));
  if (isFalse(sameStrides))
    return false;
  std::vector<Polynomial> positions;
  std::vector<const Access*> accesses;
  for (const View* view : {&written, &other})
    for (std::size_t position = 0; position < view->accesses.size(); ++position) {
      Polynomial flat;
      for (std::size_t axis = 0; axis < written.buffer->rank(); ++axis)
        flat = flat + view->layout.subscripts[position][axis] * Polynomial(written.buffer->strides[axis]);
      positions.push_back(flat);
      accesses.push_back(view->accesses[position]);
    }
  const Layout layout = delinearize(positions, *written.root, setup_);
  const std::size_t own = written.accesses.size();
  bool isWithinWritten = true;
  for (std::size_t second = own; second < accesses.size(); ++second) {
    bool isRepeat = false;
    for (std::size_t first = 0; first < own; ++first) {
      const bool isSame = accesses[first]->point.frame == accesses[second]->point.frame &&
                          positions[first] == positions[second] && forms_.isAffine(positions[first]);
      isRepeat = isRepeat || isSame;
      if (!(isSame && accesses[first]->writes) && (accesses[first]->writes || accesses[second]->writes) &&
          isCarried({accesses[first]->point.frame, &layout.subscripts[first]},
                    {accesses[second]->point.frame, &layout.subscripts[second]}))
        return false;
    }
    isWithinWritten = isWithinWritten && isRepeat;
  }
  if (isWithinWritten || layout.strides.size() == 1)
    return true;
  // The guard is tested for separate arrays too, so it must not ask more than that the written rows are distinct.
  const auto isAlsoWritten = [&](const Polynomial& one) { return contains(std::span(positions).first(own), one); };
  return std::ranges::all_of(positions, isAlsoWritten) && guardJointRows(written, accesses, layout, sameStrides);
}

bool ArgumentBuffers::isCarried(const Reference& one, const Reference& other) const {
  ConflictFinder conflicts(accesses_, setup_, forms_, {});
  for (const std::vector<ChainLoop>& chain : chains_) {
    Relation relation;
    for (const ChainLoop& loop : chain) {
      relation.earlierIn = loop.var;
      if (!isInLoop(one.frame, relation.earlierIn) || !isInLoop(other.frame, relation.earlierIn))
        break;
      if (conflicts.find(one, other, relation) || conflicts.find(other, one, relation))
        return true;
      relation.same.insert(relation.earlierIn);
    }
  }
  return false;
}

/// The proof that two views may coincide needs the rows of both together to be distinct.
bool ArgumentBuffers::guardJointRows(const View& written, const std::vector<const Access*>& accesses,
                                     const Layout& layout, const Expr& sameStrides) {
  Extents extents(program_, accesses_, setup_, forms_, depth_);
  std::vector<Extents::Use> uses;
  for (std::size_t position = 0; position < accesses.size(); ++position) {
    const Polynomial& element = accesses[position]->element;
    if (!forms_.isAffine(element) || !extents.hasPlainLoops(accesses[position]->point.frame))
      return false;
    uses.push_back({accesses[position]->point, &layout.subscripts[position]});
  }
  const Expr areDistinct = extents.distinctness(*written.root, layout.strides, uses);
  if (areDistinct)
    setup_.require(either(negation(sameStrides), areDistinct), "rows of '" + written.root->name + "' may overlap");
  return static_cast<bool>(areDistinct);
}

void ArgumentBuffers::checkOverlaps(Nest& nest) {
  std::vector<Buffer> buffers;
  for (const Footprint& footprint : nest.footprints)
    addOnce(buffers, footprint.buffer);
  for (std::size_t second = 0; second < buffers.size(); ++second)
    for (std::size_t first = 0; first < second; ++first) {
      const bool swaps = !hasWrittenFootprint(nest, buffers[first]);
      const Buffer& written = buffers[swaps ? second : first];
      const Buffer& other = buffers[swaps ? first : second];
      const View* writtenView = viewOf(written);
      const View* otherView = viewOf(other);
      const bool areViews = writtenView != nullptr && otherView != nullptr;
      const bool areShifted =
          areViews && writtenView->root == otherView->root && writtenView->offset != otherView->offset;
      if (hasWrittenFootprint(nest, written) && (areShifted || mayOverlap(*rootOf(written), *rootOf(other))))
        nest.overlapChecks.push_back({written, other, areViews && mayCoincide(*writtenView, *otherView)});
    }
}

} // namespace mdh::analysis
