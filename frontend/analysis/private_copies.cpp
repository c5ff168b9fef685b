#include "frontend/analysis/private_copies.h"

namespace mdh::analysis {
namespace {

/// The number of workers follows from the sizes alone, so that sums do not depend on the number of threads.
constexpr std::int64_t wantedBytes = std::int64_t{32} << 20;
constexpr std::int64_t fewestWorkers = 8;
constexpr std::int64_t mostWorkers = 16384;

/// The elements of one type in a section.
struct Copy {
  Buffer original; ///< Flat.
  Expr first, count;
  Buffer values = {}, marks = {}; ///< A row for each worker.
};

Expr dividedUp(const Expr& dividend, const Expr& divisor) {
  const Expr positive = maxOf(divisor, indexConstant(1));
  return (dividend + positive - indexConstant(1)) / positive;
}

class Privatizer {
public:
  Privatizer(const Program& program, ArgumentBuffers& buffers, Setup& setup)
      : program_(program), buffers_(buffers), setup_(setup) {}

  std::vector<Footprint> run(std::vector<Hom>& homs) {
    const auto isUser = [&](const Hom& hom) { return !privateViewsIn(hom.body).empty(); };
    const auto usesOutside = [&](const Hom& hom) {
      return !privateViewsIn(hom.init).empty() || !privateViewsIn(hom.finish).empty();
    };
    const auto user = std::ranges::find_if(homs, isUser);
    if (std::ranges::count_if(homs, isUser) != 1 || std::ranges::any_of(homs, usesOutside) || !hasOneKind(*user))
      throw Obstacle(Message::UnsupportedShape, program_.privates[0].location, {program_.privates[0].root->name});
    Expr points = indexConstant(1);
    for (const Dimension& dimension : user->dimensions)
      points = points * dimension.extent;
    points_ = setup_.name(user->when ? select(user->when, points, indexConstant(0)) : points, "points");
    for (const Buffer& view : privateViewsIn(user->body))
      addCopy(view);
    allocate();
    user->body = bodyOfWorker(*user);
    user->dimensions = {{worker_, workers_, user->dimensions[0].reduced}};
    user->constraints.clear();

    std::vector<Footprint> footprints;
    auto position = user;
    for (const Copy& copy : copies_) {
      position = homs.insert(position + 1, lastValuesOf(copy));
      footprints.push_back(
          {copy.original, Footprint::Use::Write, boolConstant(true), copy.first, {{copy.count, indexConstant(1)}}});
    }
    return footprints;
  }

private:
  static bool hasOneKind(const Hom& hom) {
    const auto reduced = std::ranges::count(hom.dimensions, true, &Dimension::reduced);
    return !hom.dimensions.empty() && (reduced == std::ssize(hom.dimensions) ||
                                       (reduced == 0 && hom.results.empty() && hom.init.empty() && hom.finish.empty()));
  }

  const Bounds* sectionOf(const Buffer& view) const { return program_.privateSectionOf(buffers_.rootOf(view)); }

  std::vector<Buffer> privateViewsIn(const Block& block) const {
    std::vector<Buffer> views;
    forEachStmt(block, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>(); store != nullptr && sectionOf(store->buffer) != nullptr)
        addOnce(views, store->buffer);
    });
    forEachNode(block, [&](const Expr& node) {
      if (const auto* access = node.as<Load>(); access != nullptr && sectionOf(access->buffer) != nullptr)
        addOnce(views, access->buffer);
    });
    return views;
  }

  Buffer originalOf(const Buffer& view) { return buffers_.flatBuffer(buffers_.rootOf(view), view->element.scalar); }

  void addCopy(const Buffer& view) {
    const Buffer original = originalOf(view);
    if (std::ranges::find(copies_, original, &Copy::original) != copies_.end())
      return;
    const Bounds& section = *sectionOf(view);
    const Expr size = indexConstant(sizeOf(view->element.scalar));
    const Expr zero = indexConstant(0);
    const Expr isUsed =
        both(less(zero, points_), section.root->isNonNull ? section.root->isNonNull : boolConstant(true));
    copies_.push_back({original, setup_.name(section.first / size, view->name + "_first"),
                       setup_.name(select(isUsed, maxOf(section.size / size, zero), zero), view->name + "_count")});
  }

  void allocate() {
    Expr bytes = indexConstant(1);
    for (const Copy& copy : copies_)
      bytes = bytes + copy.count * indexConstant(sizeOf(copy.original->element.scalar) + 1);
    const Expr affordable = maxOf(indexConstant(wantedBytes) / bytes, indexConstant(fewestWorkers));
    share_ = setup_.name(dividedUp(points_, minOf(affordable, indexConstant(mostWorkers))), "share");
    workers_ = setup_.name(dividedUp(points_, share_), "workers");
    for (Copy& copy : copies_) {
      const std::string& name = copy.original->name;
      const std::vector<Expr> shape{workers_, copy.count};
      copy.values = makeBuffer({name + "_copy", copy.original->element, Memory::Temporary, {}, {}, shape});
      copy.marks = makeBuffer({name + "_is_set", Scalar::U8, Memory::Temporary, {}, {}, shape});
    }
  }

  const Copy& copyOf(const Buffer& view) { return *std::ranges::find(copies_, originalOf(view), &Copy::original); }

  Expr redirected(const Expr& expr) {
    return rewrite(expr, [&](const Expr& node) -> Expr {
      const auto* access = node.as<Load>();
      if (access == nullptr || sectionOf(access->buffer) == nullptr)
        return {};
      const Copy& copy = copyOf(access->buffer);
      const Expr position = redirected(flatIndex(access->buffer, node.operands())) - copy.first;
      return load(copy.values, {worker_, Polynomial(position).toExpr()});
    });
  }

  Block redirected(const Block& block) {
    Block result;
    for (const Stmt& stmt : block) {
      const auto* store = stmt.as<Store>();
      if (store == nullptr || sectionOf(store->buffer) == nullptr) {
        result.push_back(mapParts(
            stmt, [&](const Expr& expr) { return redirected(expr); },
            [&](const Block& inner) { return redirected(inner); }));
        continue;
      }
      const Copy& copy = copyOf(store->buffer);
      const Expr element = redirected(load(store->buffer, store->subscripts));
      const Expr value = redirected(store->value);
      // The mark goes first, since the store may change its own subscript. `t[p] += x` follows a marked `t[p] = 0`.
      if (!value.is(Op::Add) || value.operand(0) != element)
        result.emplace_back(Store{copy.marks, element.operands(), intConstant(Scalar::U8, 1)});
      result.emplace_back(Store{copy.values, element.operands(), value});
    }
    return result;
  }

  Stmt startOf(const Copy& copy) const {
    const Var element = makeVar("element", Scalar::Index);
    return For{element,
               indexConstant(0),
               copy.count,
               indexConstant(1),
               {Store{copy.values, {worker_, element}, load(copy.original, {copy.first + element})},
                Store{copy.marks, {worker_, element}, zeroOf(Scalar::U8)}}};
  }

  Block bodyOfWorker(const Hom& hom) {
    const Var point = makeVar("point", Scalar::Index);
    Block body;
    Expr rest = point;
    for (auto dimension = hom.dimensions.rbegin(); dimension != hom.dimensions.rend(); ++dimension) {
      const bool isOutermost = &*dimension == hom.dimensions.data();
      body.emplace_back(Let{dimension->index, isOutermost ? rest : rest % dimension->extent});
      rest = isOutermost ? rest : rest / dimension->extent;
    }
    Expr isInside = boolConstant(true);
    for (const Expr& constraint : hom.constraints)
      isInside = both(isInside, constraint);
    append(body, isTrue(isInside) ? redirected(hom.body) : Block{If{isInside, redirected(hom.body)}});
    Block worker;
    for (const Copy& copy : copies_)
      worker.push_back(startOf(copy));
    const Expr begin = worker_ * share_;
    worker.emplace_back(For{point, begin, minOf(begin + share_, points_), indexConstant(1), std::move(body)});
    return worker;
  }

  Hom lastValuesOf(const Copy& copy) const {
    const Var element = makeVar("element", Scalar::Index);
    const Var passed = makeVar("passed", Scalar::Index);
    const Label found = makeLabel("found");
    const std::vector<Expr> subscripts{workers_ - indexConstant(1) - passed, element};
    const If take{cast(Scalar::Bool, load(copy.marks, subscripts)),
                  {Store{copy.original, {copy.first + element}, load(copy.values, subscripts)}, Exit{found}}};
    return {.dimensions = {{element, copy.count}},
            .body = {Scope{found, {For{passed, indexConstant(0), workers_, indexConstant(1), {take}}}}}};
  }

  const Program& program_;
  ArgumentBuffers& buffers_;
  Setup& setup_;
  std::vector<Copy> copies_;
  Var worker_ = makeVar("worker", Scalar::Index);
  Expr points_, share_, workers_;
};

} // namespace

std::vector<Footprint> makePrivateCopies(const Program& program, ArgumentBuffers& buffers, Setup& setup,
                                         std::vector<Hom>& homs) {
  return program.privates.empty() ? std::vector<Footprint>() : Privatizer(program, buffers, setup).run(homs);
}

} // namespace mdh::analysis
