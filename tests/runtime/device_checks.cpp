#include "tests/runtime/device_checks.h"

#include "tests/runtime/fixture.h"

#include <algorithm>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace mdh::runtime {
namespace {

Report runOn(Device& device, TestNest& nest) {
  Report report;
  EXPECT_STREQ(device.run(*nest.preparedCall(), report), nullptr);
  return report;
}

} // namespace

void checkSlicesOfOneArray(Device& device, bool isCopied) {
  struct Case {
    long long outFirst, outPitch, outStride, inFirst, inPitch, inStride, bytesIn, bytesOut;
  };
  std::vector<int> data;
  std::vector<int> expected;
  std::deque<IncrementNest> nests;
  for (const Case& c : {Case{1, 7, 1, 101, 7, 1, 140, 140},     // Dense and apart.
                        Case{0, 20, 1, 7, 20, 1, 140, 140},     // Column blocks.
                        Case{99, -20, -1, 100, 9, 1, 140, 140}, // Backwards.
                        Case{0, 40, 2, 1, 40, 2, 280, 260},     // Interleaved.
                        Case{3, 11, 1, 3, 11, 1, 140, 140},     // In place.
                        Case{0, 1, 30, 199, 0, 0, 4, 140}}) {   // Transposed, from one element.
    data = expected = countingInts(200);
    for (long long i = 0; i < 5; ++i)
      for (long long j = 0; j < 7; ++j)
        expected[c.outFirst + i * c.outPitch + j * c.outStride] = data[c.inFirst + i * c.inPitch + j * c.inStride] + 1;
    const Report report = runOn(device, nests.emplace_back(Slice{&data[c.outFirst], c.outPitch, c.outStride},
                                                           Slice{&data[c.inFirst], c.inPitch, c.inStride}, 5, 7,
                                                           c.outFirst == c.inFirst));
    EXPECT_EQ(data, expected);
    EXPECT_EQ(report.bytesToDevice, isCopied ? c.bytesIn : 0);
    EXPECT_EQ(report.bytesFromDevice, isCopied ? c.bytesOut : 0);
  }
}

void checkPagesBetweenRows(Device& device) {
  const long long page = sysconf(_SC_PAGESIZE);
  const long long ints = page / 4;
  auto* pages = static_cast<int*>(mmap(nullptr, 12 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int row = 0; row < 3; ++row) {
    mprotect(pages + 2 * row * ints, page, PROT_READ | PROT_WRITE);
    mprotect(pages + (6 + 2 * row) * ints, page, PROT_READ);
  }
  IncrementNest nest({pages, 2 * ints}, {pages + 6 * ints, 2 * ints}, 3, ints);
  runOn(device, nest);
  EXPECT_EQ(pages[5 * ints - 1], 1);
  munmap(pages, 12 * page);
}

void checkPlanes(Device& device, bool isCopied) {
  int out = 0;
  RelayNest relay(&out);
  std::vector<int> data = countingInts(1000);
  const std::vector<int> before = data;
  relay.touch(relay.addBuffer("planes", &data[111], 4), MDH_WRITE, 0, {{2, 2000}, {3, 400}, {4, 40}, {5, 4}});
  const Report report = runOn(device, relay);
  EXPECT_EQ(data, before);
  EXPECT_EQ(report.bytesToDevice, isCopied ? 480 : 0);
}

void checkBuildWithoutTheDescriptor(Device& device) {
  int out = 0;
  RelayNest relay(&out);
  std::array<std::string, 3> texts{relay.source, relay.cudaSource, relay.kernel(0).name};
  relay.source = texts[0].c_str();
  relay.cudaSource = texts[1].c_str();
  relay.kernel(0).name = texts[2].c_str();
  const std::function<void()> build = device.buildFor(*relay.preparedCall());
  ASSERT_TRUE(build);
  for (std::string& text : texts)
    std::ranges::fill(text, '?');
  std::thread(build).join();
  EXPECT_FALSE(device.buildFor(*relay.preparedCall()));
  runOn(device, relay);
  EXPECT_EQ(out, 42);
}

void checkSeveralThreads(Device& device) {
  std::array<std::vector<int>, 3> data;
  std::deque<IncrementNest> nests;
  std::vector<std::jthread> threads;
  for (std::vector<int>& own : data) {
    own.resize(64);
    IncrementNest* nest = &nests.emplace_back(Slice{own.data(), 8}, Slice{own.data(), 8}, 8, 8, true);
    threads.emplace_back([&device, nest] {
      for (int round = 0; round < 10; ++round)
        runOn(device, *nest);
    });
  }
  threads.clear();
  for (const std::vector<int>& own : data)
    EXPECT_EQ(own, std::vector<int>(64, 10));
}

} // namespace mdh::runtime
