#include "runtime/mpi/server.h"

#include "runtime/cpu/cpu_device.h"
#include "runtime/drivers.h"
#include "runtime/mpi/order.h"
#include "runtime/split/member.h"

#include <map>

namespace mdh::runtime::mpi {
namespace {

/// Fresh pages cost about as much as receiving their contents, so blocks are kept for the next call.
class SpareBlocks {
public:
  Block take(int64_t bytes) {
    const auto size = static_cast<size_t>(bytes);
    const auto suits = [&](const Block& block) { return block.size() >= size && block.size() <= 2 * size + mostWaste; };
    Block block;
    if (const auto found = std::ranges::find_if(blocks_, suits); found != blocks_.end()) {
      block = std::move(*found);
      blocks_.erase(found);
      bytes_ -= block.size();
    } else if (!block.reserve(size)) {
      throw Error("there is no memory for " + std::to_string(bytes) + " bytes of an array; use more ranks");
    }
    return block;
  }

  void giveBack(Block block) {
    bytes_ += block.size();
    blocks_.push_back(std::move(block));
    for (; blocks_.size() > mostBlocks || bytes_ > mostBytes; blocks_.pop_front())
      bytes_ -= blocks_.front().size();
  }

private:
  static constexpr size_t mostBlocks = 64, mostBytes = size_t{1} << 30, mostWaste = size_t{2} << 20;

  std::deque<Block> blocks_; ///< The oldest first.
  size_t bytes_ = 0;
};

/// This rank's copies of the arrays of one thread of rank 0. To the device they are the host's arrays in a region.
class Space : Pinned {
public:
  Space(Device& device, CpuDevice& cpu, SpareBlocks& spares) : member_(device, cpu), spares_(spares) {}

  void carryOut(Order& order, Link& link) {
    for (const Span& span : order.drops)
      drop(arrays_.upper_bound(span.begin));
    for (const Span& span : order.covers)
      cover(span);
    for (Transfer& transfer : order.transfers) {
      transfer.bytes.base += shiftAt(transfer.bytes.base);
      if (!member_.isIdle() && transfer.isSend)
        member_.stage()->share(AddressSet(transfer.bytes));
      else if (!member_.isIdle())
        member_.stage()->discard(AddressSet(transfer.bytes));
    }
    runTransfers(link, order.transfers);
    if (order.hasPiece)
      start(order.piece);
    if (order.replies && !member_.isIdle())
      member_.stage()->wait();
    while (order.endsSpace && !arrays_.empty())
      drop(arrays_.begin());
    if (order.endsSpace && !member_.isIdle())
      member_.stage()->finish();
  }

private:
  struct Array {
    Span span, room;
    int64_t shift; ///< From rank 0's address to this rank's.
    Block block;

    [[nodiscard]] Span own() const { return {.begin = span.begin + shift, .end = span.end + shift}; }
  };
  using Arrays = std::map<int64_t, Array>; ///< By the end of the span.

  [[nodiscard]] int64_t shiftAt(int64_t address) const { return arrays_.upper_bound(address)->second.shift; }

  void drop(Arrays::iterator array) {
    if (!member_.isIdle())
      member_.stage()->forget(array->second.own());
    spares_.giveBack(std::move(array->second.block));
    arrays_.erase(array);
  }

  void cover(Span span) {
    const auto first = arrays_.upper_bound(span.begin), end = arrays_.upper_bound(span.end);
    if (first != end && std::next(first) == end && first->second.room.holds(span)) {
      auto node = arrays_.extract(first);
      node.key() = span.end;
      node.mapped().span = span;
      arrays_.insert(std::move(node));
      return;
    }
    // Room for halos and for growth costs nothing until it is touched. An array keeps its place within a page.
    constexpr int64_t page = 4096;
    const int64_t spare = span.size() / 8;
    Array fresh{.span = span, .room = {.begin = span.begin - spare, .end = span.end + spare}, .shift = 0, .block = {}};
    fresh.room.begin = divideDown(fresh.room.begin, page) * page;
    fresh.block = spares_.take(fresh.room.size());
    fresh.shift = reinterpret_cast<intptr_t>(fresh.block.data()) - fresh.room.begin;
    for (auto old = first; old != end; drop(old++)) {
      const Span bytes = old->second.own();
      if (!member_.isIdle())
        member_.stage()->share(AddressSet(bytes));
      std::copy_n(static_cast<const std::byte*>(hostPointer(bytes.begin)), bytes.size(),
                  static_cast<std::byte*>(hostPointer(old->second.span.begin + fresh.shift)));
    }
    arrays_.emplace(span.end, std::move(fresh));
  }

  void start(Piece& piece) {
    const std::vector<int64_t> addresses = piece.addresses;
    for (Piece::Access& access : piece.accesses) {
      const int64_t shift = shiftAt(access.bytes.base);
      piece.addresses[access.buffer] = addresses[access.buffer] + shift;
      access.bytes.base += shift;
    }
    member_.start(piece);
  }

  Member member_;
  SpareBlocks& spares_;
  Arrays arrays_;
};

} // namespace

int serve(Link& link, const Settings& settings) {
  CpuDevice cpu(settings);
  std::optional<std::unique_ptr<Device>> gpu; // A program that runs no nest loads no driver.
  SpareBlocks spares;
  std::map<uint64_t, Space> spaces;
  std::map<std::pair<uint64_t, int64_t>, const mdh_nest*> nests;
  while (true) {
    Order order = orderFrom(link.receive(0));
    if (order.exitStatus >= 0)
      return order.exitStatus;
    if (!gpu)
      gpu = findFastestGpu(settings);
    if (order.hasPiece) {
      const mdh_nest*& nest = nests[{order.nest.fingerprint, order.nest.offset}];
      order.piece.nest = nest = nest != nullptr ? nest : &findNest(order.nest);
    }
    spaces.try_emplace(order.space, *gpu ? **gpu : cpu, cpu, spares).first->second.carryOut(order, link);
    if (order.endsSpace)
      spaces.erase(order.space);
    if (order.replies) {
      link.send(0, std::string());
      link.complete();
    }
  }
}

} // namespace mdh::runtime::mpi
