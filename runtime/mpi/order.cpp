#include "runtime/mpi/order.h"

#include <cstring>

namespace mdh::runtime::mpi {
namespace {

/// Writes or reads, so that one list of the fields serves both.
template <bool Reads> class Wire {
public:
  std::conditional_t<Reads, std::string_view, std::string> text;

  template <class... Fields> void operator()(Fields&... fields) { (pass(fields), ...); }

private:
  template <class T> using Field = std::conditional_t<Reads, T, const T>;

  void passBytes(Field<void>* bytes, size_t count) {
    if constexpr (Reads) {
      if (text.copy(static_cast<char*>(bytes), count) != count)
        throw Error("a message from rank 0 is cut short");
      text.remove_prefix(count);
    } else {
      text.append(static_cast<const char*>(bytes), count);
    }
  }

  template <class T> void pass(T& value) {
    if constexpr (requires { value.data(); }) {
      size_t count = value.size();
      pass(count);
      if constexpr (Reads)
        value.resize(count);
      for (auto& element : value)
        pass(element);
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      passBytes(&value, sizeof value);
    }
  }

  void pass(Field<ByteSet>& set) {
    std::vector<mdh_step> steps(set.steps().begin(), set.steps().end());
    (*this)(set.base, set.width, steps);
    if constexpr (Reads)
      for (const mdh_step& step : steps)
        set.addStep(step);
  }
  void pass(Field<Transfer>& transfer) { (*this)(transfer.peer, transfer.wave, transfer.isSend, transfer.bytes); }
  void pass(Field<Piece::Access>& access) { (*this)(access.buffer, access.use, access.bytes); }
  void pass(Field<Order>& order) {
    (*this)(order.space, order.drops, order.covers, order.transfers, order.hasPiece, order.nest.module,
            order.nest.fingerprint, order.nest.offset, order.piece.values, order.piece.addresses, order.piece.accesses,
            order.piece.work, order.replies, order.endsSpace, order.exitStatus);
  }
};

} // namespace

std::string textOf(const Order& order) {
  Wire<false> wire;
  wire(order);
  return std::move(wire.text);
}

Order orderFrom(std::string_view text) {
  Order order;
  Wire<true>{text}(order);
  return order;
}

void runTransfers(Link& link, std::span<const Transfer> transfers) {
  for (size_t at = 0; at < transfers.size(); ++at) {
    const Transfer& transfer = transfers[at];
    if (at > 0 && transfer.wave != transfers[at - 1].wave)
      link.complete();
    if (transfer.isSend)
      link.send(transfer.peer, transfer.bytes);
    else
      link.receive(transfer.peer, transfer.bytes);
  }
  link.complete();
}

} // namespace mdh::runtime::mpi
