// Halves the axis that saves most room, again and again, until the device holds two pieces at once: the one that it
// computes, and the one that is being copied. The pieces of a reduction follow one another, so its results stay there.
#include "runtime/split/streaming.h"

#include "runtime/placement.h"
#include "runtime/split/conveyor.h"
#include "runtime/split/cutter.h"

namespace mdh::runtime {
namespace {

constexpr int64_t mostStreamedPieces = int64_t{1} << 20;
/// Stands for carried results whose memory is not worth allocating yet. No array lies there.
constexpr int64_t imaginedAddress = int64_t{1} << 57;

/// Equal boxes, in the order in which they run.
class Tiles {
public:
  explicit Tiles(const Cutter& cutter) : cutter_(&cutter), carried_(cutter.role().carried) {
    for (const Span& positions : cutter.box())
      sizes_.push_back(std::max<int64_t>(positions.size(), 1));
  }

  [[nodiscard]] int64_t count() const { return countWhere(false) * countWhere(true); }
  [[nodiscard]] int64_t countWhere(bool reduced) const {
    int64_t count = 1;
    for (size_t axis = 0; axis < sizes_.size(); ++axis)
      count *= cutter_->isReduced(axis) == reduced ? countAlong(axis) : 1;
    return count;
  }

  /// None if the axis cannot be cut further.
  [[nodiscard]] std::optional<Tiles> halved(size_t axis) const {
    // The layout of carried results follows the concatenated extents, so those of a piece with a role are fixed.
    const mdh_hom& hom = cutter_->hom();
    const bool mayCut =
        cutter_->isReduced(axis) ? hom.folds_in_place != 0 || hom.handover_count != 0 : cutter_->role().flags == 0;
    Tiles finer = *this;
    finer.sizes_[axis] = (sizes_[axis] + 1) / 2;
    if (!mayCut || !cutter_->mayCut(axis) || sizes_[axis] == 1 || finer.count() > mostStreamedPieces)
      return std::nullopt;
    finer.placeCarried([next = imaginedAddress](int64_t bytes) mutable {
      return std::exchange(next, next + static_cast<int64_t>(alignedSize(static_cast<size_t>(bytes))));
    });
    return finer;
  }

  template <class Allocate> void placeCarried(Allocate allocate) {
    if (!carries() || cutter_->role().flags != 0)
      return;
    carried_.clear();
    for (const int64_t bytes : cutter_->carriedBytesOf(boxAt(0))) {
      const int64_t address = allocate(bytes);
      carried_.push_back({.begin = address, .end = address + bytes});
    }
  }

  [[nodiscard]] Piece pieceAt(int64_t number) const {
    Role role = cutter_->role();
    if (carries()) {
      const int64_t run = countWhere(true), place = number % run;
      role.flags |= (place > 0 ? MDH_RESUMES : 0) | (place < run - 1 ? MDH_KEEPS : 0);
      role.carried = carried_;
    }
    return cutter_->cut(boxAt(number), role);
  }

private:
  [[nodiscard]] bool carries() const {
    return countWhere(true) > 1 && (cutter_->hom().folds_in_place == 0 || cutter_->role().flags != 0);
  }
  [[nodiscard]] int64_t countAlong(size_t axis) const {
    return std::max<int64_t>((cutter_->box()[axis].size() + sizes_[axis] - 1) / sizes_[axis], 1);
  }
  [[nodiscard]] IndexBox boxAt(int64_t number) const {
    IndexBox box = cutter_->box();
    for (const bool reduced : {true, false})
      for (size_t axis = box.size(); axis-- > 0;) {
        if (cutter_->isReduced(axis) != reduced)
          continue;
        const int64_t first = number % countAlong(axis) * sizes_[axis];
        box[axis] = box[axis].within({.begin = first, .end = first + sizes_[axis]});
        number /= countAlong(axis);
      }
    return box;
  }

  const Cutter* cutter_;
  std::vector<int64_t> sizes_;
  std::vector<Span> carried_;
};

/// What the largest of some pieces take.
struct Measure {
  bool isPossible = true, fits = true;
  int64_t room = 0;      ///< All arrays and scratch, whether they are copied or not.
  int64_t bytes = 0;     ///< Of the device's memory.
  int64_t pairBytes = 0; ///< Together with the piece before.
};

class TileFinder {
public:
  TileFinder(Engine& engine, const Cutter& cutter) : engine_(engine), cutter_(cutter), tiles_(cutter) {}

  /// None if no pieces fit.
  std::optional<Tiles> find() {
    const int64_t memory = engine_.traits().memoryBytes;
    for (Measure now = sample(tiles_);;) {
      std::optional<Tiles> best;
      Measure next = now;
      for (size_t axis = 0; axis < cutter_.box().size(); ++axis)
        if (const std::optional<Tiles> finer = tiles_.halved(axis))
          if (const Measure measure = sample(*finer); measure.isPossible && measure.room < next.room) {
            best = finer;
            next = measure;
          }
      // Beside a table that nearly fills the device, ever smaller pieces would not gain the overlap.
      const bool isDone = now.fits && (now.pairBytes <= memory || !best || now.room - next.room < memory / 64);
      if (isDone && allFit())
        return tiles_;
      if (isDone) {
        now = sample(tiles_);
        if (now.fits)
          return std::nullopt;
        continue;
      }
      smallestBytes_ = now.bytes;
      if (!best)
        return std::nullopt;
      tiles_ = *best;
      now = next;
    }
  }

  [[nodiscard]] int64_t smallestBytes() const { return smallestBytes_; }

private:
  /// Returns the spans of the piece's arrays.
  std::vector<Span> include(const Piece& piece, std::span<const Span> before, int64_t bytesBefore,
                            Measure& measure) const {
    const PieceCall own(piece);
    const std::optional<Layout> layout = own.call->choose(engine_.facts()) ? planLayout(*own.call) : std::nullopt;
    if (!layout) {
      measure.isPossible = measure.fits = false;
      return {};
    }
    const Demand demand(engine_, *own.call, *layout);
    std::vector<Span> spans;
    int64_t sharedBytes = 0;
    for (const Allocation& allocation : layout->allocations) {
      spans.push_back(allocation.span);
      if (std::ranges::any_of(before, [&](const Span& span) { return span.holds(allocation.span); }))
        sharedBytes += allocation.span.size();
    }
    measure.fits = measure.fits && demand.fits(engine_.traits());
    measure.room = std::max(measure.room, Demand(*own.call, layout->allocations).bytes);
    measure.bytes = std::max(measure.bytes, demand.bytes);
    measure.pairBytes = std::max(measure.pairBytes, bytesBefore + demand.bytes - sharedBytes);
    return spans;
  }

  /// Looks at the ends, at one that finishes results, at two neighbours, and at any that has been too large.
  [[nodiscard]] Measure sample(const Tiles& tiles) const {
    Measure measure;
    const int64_t last = tiles.count() - 1, first = std::max<int64_t>(tiles.countWhere(true) - 2, 0);
    const std::vector<Span> spans = include(tiles.pieceAt(first), {}, 0, measure);
    if (last == 0)
      return measure;
    include(tiles.pieceAt(first + 1), spans, measure.bytes, measure);
    for (const double place : {0.5, 1.0, awkwardPlace_})
      include(tiles.pieceAt(std::min(last, static_cast<int64_t>(place * static_cast<double>(last + 1)))), {}, 0,
              measure);
    return measure;
  }

  /// With the kernels that will run, whose limits may lead to other scratch.
  bool allFit() {
    for (int64_t number = 0; number < tiles_.count(); ++number) {
      const PieceCall own(tiles_.pieceAt(number));
      const std::optional<Layout> layout = engine_.choose(*own.call) ? planLayout(*own.call) : std::nullopt;
      if (!layout || !Demand(engine_, *own.call, *layout).fits(engine_.traits())) {
        awkwardPlace_ = (static_cast<double>(number) + 0.5) / static_cast<double>(tiles_.count());
        return false;
      }
    }
    return true;
  }

  Engine& engine_;
  const Cutter& cutter_;
  Tiles tiles_;
  double awkwardPlace_ = 0;
  int64_t smallestBytes_ = 0;
};

} // namespace

void runStreamed(Workplace& place, const Call& call, const Layout& layout, Report& report) {
  Engine& engine = *place.engine;
  const std::string excess = Demand(engine, call, layout).excessOver(engine.traits());
  if (homsOf(call.nest()).size() == 0)
    throw Error(excess + "; build the program with a newer mdhcc, whose nests can run in pieces");
  HostArrays memory;
  Piece whole = wholeOf(call);
  provideTemporaries(whole, call, memory);
  std::deque<Cutter> cutters;
  std::vector<Tiles> plan;
  for (unsigned hom = 0; hom < homsOf(call.nest()).size(); ++hom) {
    if (cutters.emplace_back(whole, hom).work() == 0)
      continue;
    TileFinder finder(engine, cutters.back());
    std::optional<Tiles> tiles = finder.find();
    if (!tiles)
      throw Error(excess + "; it cannot run in pieces either, of which the smallest found need " +
                  std::to_string(finder.smallestBytes()) + " bytes");
    tiles->placeCarried([&](int64_t bytes) { return memory.allocate(bytes).begin; });
    plan.push_back(std::move(*tiles));
  }
  Conveyor conveyor(place, report);
  for (const Tiles& tiles : plan)
    for (int64_t number = 0; number < tiles.count(); ++number)
      conveyor.run(tiles.pieceAt(number));
  conveyor.drain();
}

} // namespace mdh::runtime
