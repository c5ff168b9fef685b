// Messages between the ranks: short texts, and sets of bytes that cross from where they lie to where they belong.
#pragma once

#include "runtime/byte_set.h"
#include "runtime/mpi/api.h"

#include <deque>
#include <functional>

namespace mdh::runtime::mpi {

/// MPI counts in `int`.
inline constexpr int64_t mostMessageBytes = int64_t{1} << 30;

/// Cuts a simplified set into ones of at most `limit` bytes. The cuts do not depend on its address.
void forEachMessage(const ByteSet& set, int64_t limit, const std::function<void(const ByteSet&)>& visit);

/// One thread at a time. What one rank sends to another arrives in that order.
class Link : Pinned {
public:
  /// Joins the job, which waits for all ranks. Throws an Error if there is no MPI.
  Link();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// These only start a message. With `awaitsReceiver` it is not complete before the peer has taken it.
  void send(int peer, std::string text, bool awaitsReceiver = false);
  void send(int peer, const ByteSet& bytes);
  void receive(int peer, const ByteSet& bytes);
  /// Waits for all that has been started.
  void complete();
  /// Waits for a text, and sleeps if that takes long.
  std::string receive(int peer);

  /// Waits for all ranks to do the same.
  void leave() const;
  /// Ends all ranks.
  [[noreturn]] void abort(int status) const;

private:
  template <class Start> void post(const ByteSet& bytes, Start start);

  Api api_;
  int rank_ = 0, size_ = 1;
  std::vector<Handle> requests_;
  std::deque<std::string> texts_; ///< Those that are being sent.
};

} // namespace mdh::runtime::mpi
