// What needs no second rank. tests/lit/split starts whole jobs.
#include "runtime/driver_device.h"
#include "runtime/mpi/order.h"

#include <gtest/gtest.h>

#if __has_include(<mpi.h>)
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#define MDH_MPI_FUNCTION(name, symbol, ...)                                                                            \
  static_assert(std::is_same_v<decltype(mdh::runtime::mpi::Api::name), decltype(&(symbol))>);
#define MDH_MPI_CONSTANT(name, symbol, value) static_assert(mdh::runtime::mpi::name == (symbol));
#include "runtime/mpi/api.def"
static_assert(sizeof(MPI_Status) == mdh::runtime::mpi::statusWords * sizeof(int));
#endif

namespace mdh::runtime::mpi {
namespace {

ByteSet planes() {
  ByteSet set;
  set.base = 1000;
  set.width = 10;
  set.addStep({.count = 7, .stride = 16});
  set.addStep({.count = 3, .stride = 500});
  return set;
}

TEST(Messages, HoldEachByteOnceAndStayWithinTheLimit) {
  for (const int64_t limit : {1, 4, 10, 25, 70, 150, 210}) {
    AddressSet all;
    int64_t bytes = 0;
    forEachMessage(planes(), limit, [&](const ByteSet& message) {
      EXPECT_LE(message.size(), limit);
      bytes += message.size();
      all.add(AddressSet(message));
    });
    EXPECT_EQ(bytes, 210);
    EXPECT_TRUE(AddressSet(planes()).without(all).empty());
  }
}

TEST(Orders, ReadBackWholeOrNotAtAll) {
  Order order;
  order.covers = {{.begin = 3, .end = 9}};
  order.transfers = {{.peer = 2, .wave = 1, .isSend = true, .bytes = planes()}};
  order.nest.module = "lib.so";
  order.piece.accesses = {{.buffer = 1, .use = MDH_WRITE, .bytes = planes()}};
  const std::string text = textOf(order);
  EXPECT_EQ(textOf(orderFrom(text)), text);
  EXPECT_EQ(orderFrom(text).transfers.at(0).bytes.span().end, planes().span().end);
  EXPECT_THROW(orderFrom(text.substr(0, text.size() - 1)), Error);
}

TEST(LocalRanks, TakeTheGpusInTurnFromTheFastest) {
  const std::vector<double> speeds{5, 0, 9, 5};
  std::vector<std::optional<unsigned>> taken(4);
  for (unsigned rank = 0; rank < taken.size(); ++rank)
    taken[rank] = gpuForRank(speeds, rank);
  EXPECT_EQ(taken, (std::vector<std::optional<unsigned>>{2, 0, 3, 2}));
  EXPECT_EQ(gpuForRank(std::vector<double>{0}, 0), std::nullopt);
}

} // namespace
} // namespace mdh::runtime::mpi
