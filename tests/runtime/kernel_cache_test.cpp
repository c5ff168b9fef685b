#include "runtime/kernel_cache.h"
#include "tests/runtime/fixture.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace mdh::runtime {
namespace {

constexpr ProgramKey key{.device = "device 1.0", .options = "-DTILE=4", .source = "kernel void k() {}"};

class Cache : public TestWithFolder {
protected:
  [[nodiscard]] std::string pathOf(const ProgramKey& entry) const { return entries + "/" + cacheEntryName(entry); }
  [[nodiscard]] ptrdiff_t fileCount() const { return std::distance(std::filesystem::directory_iterator(entries), {}); }
  static void setAge(const std::string& path, time_t seconds) {
    const timespec time{.tv_sec = std::time(nullptr) - seconds, .tv_nsec = 0};
    const std::array<timespec, 2> times{time, time};
    ASSERT_EQ(utimensat(AT_FDCWD, path.c_str(), times.data(), 0), 0);
  }

  const std::string entries = folder + "/a/b/kernels-" + std::to_string(geteuid());
  const KernelCache cache{folder + "/a/b", 3500};
};

TEST_F(Cache, ReadsAndWritesTheStoredSampleOfVersion1) {
  const std::string sample = readFile(MDH_TEST_INPUTS "/cache-version-1.entry");
  EXPECT_EQ(decodeCacheEntry(key, sample), std::string("\0binary\xff", 8));
  EXPECT_EQ(encodeCacheEntry(key, std::string("\0binary\xff", 8)), sample);
}

TEST_F(Cache, FindsOnlyTheSameKey) {
  EXPECT_EQ(cache.load(key), std::nullopt);
  cache.store(key, "binary");
  EXPECT_EQ(cache.load(key), "binary");
  for (const ProgramKey& other :
       {ProgramKey{"device 1.1", key.options, key.source}, ProgramKey{key.device, "", key.source},
        ProgramKey{key.device, key.options, ""}, ProgramKey{"device 1.0-", "DTILE=4", key.source}}) {
    EXPECT_EQ(cache.load(other), std::nullopt);
    EXPECT_EQ(decodeCacheEntry(other, readFile(pathOf(key))), std::nullopt);
  }
}

TEST_F(Cache, NoticesAnyDamageAndRecovers) {
  const std::string entry = encodeCacheEntry(key, "binary");
  for (size_t i = 0; i < entry.size(); ++i) {
    std::string flipped = entry;
    flipped[i] ^= 1;
    EXPECT_EQ(decodeCacheEntry(key, flipped), std::nullopt) << i;
    EXPECT_EQ(decodeCacheEntry(key, entry.substr(0, i)), std::nullopt) << i;
  }
  cache.store(key, "old");
  writeFile(pathOf(key), "junk");
  EXPECT_EQ(cache.load(key), std::nullopt);
  cache.store(key, "new");
  EXPECT_EQ(cache.load(key), "new");
}

TEST_F(Cache, IsPrivateAndDistrustsWhatOthersCanWrite) {
  cache.store(key, "binary");
  for (const std::string& path : {entries, pathOf(key)}) {
    struct stat status{};
    ASSERT_EQ(stat(path.c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 077, 0U);
    chmod(path.c_str(), status.st_mode | S_IWOTH);
    EXPECT_EQ(cache.load(key), std::nullopt);
    chmod(path.c_str(), status.st_mode);
  }
}

TEST_F(Cache, DoesNothingWithoutAPlace) {
  writeFile(folder + "/file", "");
  for (const KernelCache& off : {KernelCache("", 1000), KernelCache(folder, 0), KernelCache(folder + "/file", 1000)}) {
    EXPECT_FALSE(off.canStore());
    off.store(key, "binary");
    EXPECT_EQ(off.load(key), std::nullopt);
  }
}

TEST_F(Cache, DropsTheLeastRecentlyUsedAndWhatKilledWritersLeft) {
  const std::array<ProgramKey, 4> keys{{{"", "", "0"}, {"", "", "1"}, {"", "", "2"}, {"", "", "3"}}};
  const std::string binary(1000, 'b');
  for (int i = 0; i < 3; ++i) {
    cache.store(keys[i], binary);
    setAge(pathOf(keys[i]), 100 - i);
  }
  writeFile(entries + "/old.partial", "");
  setAge(entries + "/old.partial", 7200);
  writeFile(entries + "/new.partial", "");
  EXPECT_TRUE(cache.load(keys[0]));
  cache.store(keys[3], binary);
  for (int i = 0; i < 4; ++i)
    EXPECT_EQ(cache.load(keys[i]).has_value(), i != 1) << i;
  EXPECT_NE(access((entries + "/old.partial").c_str(), F_OK), 0);
  EXPECT_EQ(access((entries + "/new.partial").c_str(), F_OK), 0);
}

TEST_F(Cache, ReadersSeeWholeEntriesWhileOtherThreadsAndProcessesWrite) {
  const auto use = [&](char letter) {
    for (int round = 0; round < 50; ++round) {
      cache.store(key, std::string(2000, letter));
      const std::string found = cache.load(key).value_or("?");
      if (found != std::string(2000, found[0]))
        return false;
    }
    return true;
  };
  const auto useInThreads = [&](char first, char second) {
    bool held = false;
    std::thread other([&] { held = use(first); });
    const bool heldHere = use(second);
    other.join();
    return held && heldHere;
  };
  const pid_t child = fork();
  if (child == 0)
    _exit(useInThreads('a', 'b') ? 0 : 1);
  EXPECT_TRUE(useInThreads('c', 'd'));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(fileCount(), 1);
}

TEST_F(Cache, KeepsTheOldEntryIfAWriterIsKilledHalfway) {
  cache.store(key, "old");
  EXPECT_FALSE(holdsInChild([&] {
    const rlimit hundredBytes{.rlim_cur = 100, .rlim_max = 100};
    setrlimit(RLIMIT_FSIZE, &hundredBytes);
    std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    cache.store(key, std::string(2000, 'n'));
    return true;
  }));
  EXPECT_EQ(fileCount(), 2);
  EXPECT_EQ(cache.load(key), "old");
  cache.store(key, "new");
  EXPECT_EQ(cache.load(key), "new");
}

TEST_F(Cache, LeavesNothingBehindIfAWriteFails) {
  EXPECT_TRUE(holdsInChild([&] {
    const rlimit hundredBytes{.rlim_cur = 100, .rlim_max = 100};
    setrlimit(RLIMIT_FSIZE, &hundredBytes);
    std::signal(SIGXFSZ, SIG_IGN);
    cache.store(key, std::string(2000, 'n'));
    return true;
  }));
  EXPECT_EQ(fileCount(), 0);
}

TEST_F(Cache, ReadsButDoesNotWriteInAReadOnlyHome) {
  constexpr uid_t nobody = 65534;
  const bool isRoot = geteuid() == 0; // Root may write anywhere.
  if (isRoot && chown(folder.c_str(), nobody, nobody) != 0)
    GTEST_SKIP() << "there is no user but root";
  EXPECT_TRUE(holdsInChild([&] {
    if (isRoot && setuid(nobody) != 0)
      return false;
    const std::string own = folder + "/a/b/kernels-" + std::to_string(geteuid());
    chmod(folder.c_str(), 0500);
    cache.store(key, "lost");
    const bool missed = !cache.canStore() && !cache.load(key);
    chmod(folder.c_str(), 0700);
    cache.store(key, "kept");
    chmod(own.c_str(), 0500);
    cache.store(key, "lost");
    const bool found = !cache.canStore() && cache.load(key) == "kept";
    chmod(own.c_str(), 0700);
    return missed && found;
  }));
}

TEST_F(Cache, RefusesAnEntryLargerThanItsLimit) {
  cache.store(key, "small");
  cache.store({"", "", "large"}, std::string(3500, 'l'));
  EXPECT_EQ(fileCount(), 1);
  EXPECT_EQ(cache.load(key), "small");
}

} // namespace
} // namespace mdh::runtime
