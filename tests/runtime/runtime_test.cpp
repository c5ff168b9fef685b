// Settings, the course of a call, and the trace.
#include "tests/runtime/fixture.h"

#include <fcntl.h>
#include <map>
#include <thread>
#include <unistd.h>

namespace mdh::runtime {
namespace {

Settings settingsOf(const std::map<std::string, std::string>& variables) {
  return readSettings(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

TEST(Settings, ReadsEachVariable) {
  const Settings settings = settingsOf({{"MDH_DEVICE", "opencl:2"},
                                        {"MDH_THREADS", "7"},
                                        {"MDH_ISA", "avx2"},
                                        {"MDH_VECTOR_BYTES", "64"},
                                        {"MDH_AS_GPU", "1"},
                                        {"MDH_DEVICE_MEMORY", "1000"},
                                        {"MDH_CACHE_BYTES", "0"},
                                        {"MDH_TRACE", "t.json"}});
  EXPECT_TRUE(settings.device.kind == DeviceKind::OpenCl && settings.device.index == 2);
  EXPECT_TRUE(settings.threads == 7 && settings.highestIsa == MDH_ISA_AVX2 && settings.vectorBytes == 64);
  EXPECT_TRUE(settings.asGpu && settings.deviceMemory == 1000 && settings.cacheBytes == 0);
  EXPECT_TRUE(settings.traceFile.starts_with('/') && settings.traceFile.ends_with("/t.json"));
  EXPECT_EQ(settingsOf({{"MDH_DEVICE", ""}}).device.kind, DeviceKind::Auto);
}

TEST(Settings, FindsTheCache) {
  EXPECT_EQ(settingsOf({}).cacheDirectory, "");
  EXPECT_EQ(settingsOf({{"HOME", "/h"}, {"XDG_CACHE_HOME", "relative"}}).cacheDirectory, "/h/.cache/mdh");
  EXPECT_EQ(settingsOf({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/x"}}).cacheDirectory, "/x/mdh");
  EXPECT_EQ(settingsOf({{"XDG_CACHE_HOME", "/x"}, {"MDH_CACHE_DIR", "/m"}}).cacheDirectory, "/m");
}

TEST(Settings, ListsTheCudaToolkitsInOrder) {
  EXPECT_EQ(settingsOf({{"CUDA_PATH", "/b"}, {"CUDA_HOME", "/a"}}).cudaToolkits,
            (std::vector<std::string>{"/a", "/b", "/usr/local/cuda"}));
}

TEST(Settings, NamesABadValueAndTheCure) {
  const std::vector<std::array<std::string, 3>> cases{{"MDH_DEVICE", "gpu", "use auto, cpu"},
                                                      {"MDH_DEVICE", "opencl:", "names no device"},
                                                      {"MDH_DEVICE", "opencl:-1", "names no device"},
                                                      {"MDH_DEVICE", "cpu:0", "names no device"},
                                                      {"MDH_DEVICE", "cpu,", "lists ''; a list takes only"},
                                                      {"MDH_DEVICE", "cpu,mpi", "lists 'mpi'"},
                                                      {"MDH_DEVICE", "cuda,cuda:0", "twice"},
                                                      {"MDH_WEIGHTS", "0,0", "not only zeros"},
                                                      {"MDH_WEIGHTS", "1,0.5", "whole numbers"},
                                                      {"MDH_MPI_SECONDS", "0", "whole number"},
                                                      {"MDH_THREADS", "0", "from 1 to 4096"},
                                                      {"MDH_THREADS", "2x", "from 1 to 4096"},
                                                      {"MDH_THREADS", "99999999999999999999", "from 1 to 4096"},
                                                      {"MDH_ISA", "sse", "baseline, avx2, avx512"},
                                                      {"MDH_VECTOR_BYTES", "8", "16, 32, 64"},
                                                      {"MDH_TILE_BYTES", "0", "1"},
                                                      {"MDH_AS_GPU", "yes", "0, 1"},
                                                      {"MDH_VERIFY", "yes", "0, 1"},
                                                      {"MDH_DEVICE_MEMORY", "1G", "whole number"}};
  for (const auto& entry : cases) {
    const std::string error = errorOf([&] { settingsOf({{entry[0], entry[1]}}); });
    EXPECT_CONTAINS(error, entry[0] + "='" + entry[1] + "'");
    EXPECT_CONTAINS(error, entry[2]);
  }
}

class Calls : public TestWithFolder {
protected:
  Runtime runtime{settingsFor(DeviceKind::Cpu)};
  std::vector<int> data = countingInts(8);
  IncrementNest halves{{data.data(), 4}, {data.data() + 2, 4}, 2, 2};
  const std::vector<int> incremented{3, 4, 2, 3, 7, 8, 6, 7};
};

TEST_F(Calls, RunTheKernelsAndThenTheEpilogue) {
  std::vector<int> seen;
  halves.epilogue = [&] { seen = data; };
  EXPECT_TRUE(runNest(runtime, halves));
  EXPECT_EQ(seen, incremented);
  EXPECT_CONTAINS(trace(), R"({"nests":["test.c:7"],"device":"cpu","fallback":null,"seconds":)");
}

TEST_F(Calls, FallBackWithAReasonAndWriteNothing) {
  IncrementNest shifted({data.data(), 4}, {data.data() + 1, 4}, 2, 2);
  shifted.epilogue = halves.epilogue = [] { FAIL(); };
  EXPECT_FALSE(runNest(runtime, shifted));
  EXPECT_CONTAINS(trace(), R"("device":"seq","fallback":"'out' and 'in' overlap)");
  halves.fits = false;
  EXPECT_FALSE(runNest(runtime, halves));
  EXPECT_CONTAINS(trace(), R"("fallback":"no schedule fits the device")");
  halves.failedGuard = "ld is too short";
  EXPECT_FALSE(runNest(runtime, halves));
  EXPECT_CONTAINS(trace(), R"("fallback":"ld is too short")");
  EXPECT_EQ(data, countingInts(8));
}

TEST_F(Calls, RunTheOriginalLoopUnderSeq) {
  Runtime sequential(settingsFor(DeviceKind::Sequential));
  EXPECT_FALSE(runNest(sequential, halves));
  EXPECT_CONTAINS(trace(), R"("device":"seq","fallback":null)");
}

TEST_F(Calls, TakeLargeDescriptorsOfANewerCompiler) {
  halves.growth = 24;
  for (int i = 0; i < 300; ++i) {
    halves.touch(halves.addBuffer("more", &data[3], sizeof(int)), MDH_READ, 0, {});
    halves.checkOverlap(0, i + 2);
  }
  halves.choose = [](const mdh_device_facts&) { return Launches(20, {0, 2, 1, 0, 0}); };
  EXPECT_TRUE(runNest(runtime, halves));
  EXPECT_EQ(data, incremented);
}

TEST_F(Calls, RefuseADescriptorThatIsTooSmall) {
  mdh_nest& nest = halves.descriptor();
  nest.kernel_size -= 8;
  mdh_call call;
  EXPECT_CONTAINS(errorOf([&] { runtime.begin(call, nest, halves.arguments()); }), "rebuild the program");
}

using Tracing = TestWithFolder;

TEST_F(Tracing, WritesAllFields) {
  TraceLine line;
  line.nests = {"a.c:1", "b.c:2"};
  line.seconds = 12.0625;
  line.report = {.device = "opencl:0", .kernelSeconds = 0.5, .bytesToDevice = 1LL << 40, .bytesFromDevice = 8};
  line.kernels = {"k"};
  EXPECT_EQ(toJson(line), R"({"nests":["a.c:1","b.c:2"],"device":"opencl:0","fallback":null,"seconds":12.062500000,)"
                          R"("bytes_to_device":1099511627776,"bytes_from_device":8,"kernels":["k"],)"
                          R"("kernel_seconds":0.500000000})"
                          "\n");
}

TEST_F(Tracing, EscapesAnyFileName) {
  EXPECT_EQ(jsonString("a\"b\\c\n\x1f"), "\"a\\\"b\\\\c\\u000a\\u001f\"");
  EXPECT_EQ(jsonString("\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"), "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\"");
  for (const std::string bad : {"\xe9", "\xc0\x80", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    std::string replaced;
    for (size_t i = 0; i < bad.size(); ++i)
      replaced += "\\ufffd";
    EXPECT_EQ(jsonString(bad), '"' + replaced + '"');
  }
}

TEST_F(Tracing, KeepsTheLinesOfSeveralWritersApart) {
  const std::string name(5000, 'x');
  TraceLine line;
  line.nests = {name};
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers)
    writer = std::jthread([&] {
      const TraceFile own(folder + "/trace");
      for (int i = 0; i < 10; ++i)
        own.append(line);
    });
  writers.clear();
  std::string expected;
  for (int i = 0; i < 40; ++i)
    expected += toJson(line);
  EXPECT_TRUE(trace() == expected);
}

TEST_F(Tracing, LeavesAReusedDescriptorAlone) {
  writeFile(folder + "/own", "");
  const FileDescriptor own(open((folder + "/own").c_str(), O_WRONLY));
  const int next = dup(own.get());
  close(next);
  const TraceFile file(folder + "/trace");
  dup2(own.get(), next);
  file.append({});
  EXPECT_EQ(readFile(folder + "/own"), "");
  EXPECT_EQ(trace(), toJson({}));
}

TEST_F(Tracing, SaysWhyItCannotOpenTheFile) {
  EXPECT_CONTAINS(errorOf([&] { const TraceFile file(folder + "/no/trace"); }),
                  "No such file or directory; set MDH_TRACE");
}

} // namespace
} // namespace mdh::runtime
