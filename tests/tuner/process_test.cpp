#include "codegen/tuner/command_text.h"
#include "codegen/tuner/files.h"
#include "codegen/tuner/process.h"

#include <array>
#include <gtest/gtest.h>
#include <unistd.h>

namespace mdh::tuner {
namespace {

using Words = std::vector<std::string>;

TEST(Commands, SplitLikeAShellButExpandNothing) {
  EXPECT_EQ(*splitWords(R"(cc -DA="x y" '$HOME' a\ b "" "\"\n")"),
            (Words{"cc", "-DA=x y", "$HOME", "a b", "", R"("\n)"}));
  EXPECT_FALSE(splitWords("make && ./run"));
  EXPECT_FALSE(splitWords("echo 'open"));
  EXPECT_FALSE(splitWords("  "));
}

TEST(Commands, TellHowTheyEnded) {
  const auto shell = [](const char* script, double seconds = 60) {
    return runCommand({{"sh", "-c", script}, {{"WORD", "a b"}}}, seconds);
  };
  EXPECT_EQ(shell("echo $WORD").output, "a b\n");
  EXPECT_EQ(shell("echo an error >&2; echo more >&2; exit 3").problem, "exited with status 3: an error");
  EXPECT_EQ(shell("kill -SEGV $$").problem, "crashed with SIGSEGV");
  EXPECT_EQ(shell("sleep 100", 0.05).kind, Ending::Kind::TimedOut);
  EXPECT_EQ(shell("sleep 100 &").kind, Ending::Kind::Succeeded);
  EXPECT_EQ(runCommand({{"/no/such"}}, 60).problem,
            "exited with status 127: error: cannot start '/no/such': No such file or directory");
}

TEST(Commands, GiveTheirLastWordAsANumber) {
  EXPECT_EQ(lastNumberIn("took 3 runs\n-1.5e-3\r\n"), -1.5e-3);
  for (const char* output : {"", "3 ms", "1,5", "nan", "inf"})
    EXPECT_FALSE(lastNumberIn(output)) << output;
}

TEST(Commands, LeaveNoProcessBehindAKilledTuner) {
  std::array<int, 2> witness{}; // Its other end closes with the last process that holds it.
  ASSERT_EQ(pipe(witness.data()), 0);
  Child tuner([](int) {
    const ScratchFolder folder;
    runCommand({{"sh", "-c", "sleep 100 & kill -KILL $PPID; wait"}}, 100);
    return 0;
  });
  close(witness[1]);
  EXPECT_EQ(tuner.wait(), "crashed with SIGKILL");
  EXPECT_TRUE(waitForAny({witness.data(), 1}, now() + 50, 0));
  close(witness[0]);
}

TEST(Files, AreReplacedThroughLinks) {
  std::filesystem::path path;
  {
    const ScratchFolder folder;
    path = folder.path();
    std::filesystem::create_symlink("target", path / "link");
    replaceFile(path / "link", "new");
    EXPECT_EQ(readFile(path / "target", 100), "new");
    EXPECT_THROW(readFile(path / "target", 2), std::runtime_error);
    EXPECT_THROW(replaceFile(path / "missing" / "file", ""), std::runtime_error);
    EXPECT_THROW(replaceFile(path, ""), std::runtime_error);
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

} // namespace
} // namespace mdh::tuner
