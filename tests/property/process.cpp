#include "tests/property/process.h"

#include "ir/support.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace mdh::property {
namespace {

constexpr unsigned secondsUntilHung = 300;
constexpr std::size_t longestMessage = 1 << 16;

Failure describe(int status, const char* message) {
  if (WIFSIGNALED(status))
    return WTERMSIG(status) == SIGALRM ? "it did not end" : std::string("it died: ") + strsignal(WTERMSIG(status));
  if (WEXITSTATUS(status) == 0)
    return std::nullopt;
  return *message != '\0' ? message : "it ended with status " + std::to_string(WEXITSTATUS(status));
}

} // namespace

Failure runInChild(const std::function<Failure()>& work) {
  void* shared = mmap(nullptr, longestMessage + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  MDH_CHECK(shared != MAP_FAILED, "mmap: ", std::strerror(errno));
  auto* message = static_cast<char*>(shared);
  std::fflush(nullptr);
  const pid_t child = fork();
  MDH_CHECK(child >= 0, "fork: ", std::strerror(errno));
  if (child == 0) {
    alarm(secondsUntilHung);
    const Failure failure = work();
    failure.value_or("").copy(message, longestMessage);
    std::fflush(nullptr);
    _exit(failure ? 1 : 0);
  }
  int status = 0;
  MDH_CHECK(waitpid(child, &status, 0) == child, "waitpid: ", std::strerror(errno));
  Failure failure = describe(status, message);
  munmap(shared, longestMessage + 1);
  return failure;
}

Failure runProgram(std::vector<std::string> command) {
  std::vector<char*> words;
  std::string text;
  for (std::string& word : command) {
    words.push_back(word.data());
    text += word + ' ';
  }
  words.push_back(nullptr);
  const Failure failure = runInChild([&]() -> Failure {
    execvp(words[0], words.data());
    return std::strerror(errno);
  });
  return failure ? Failure(text + "failed: " + *failure) : failure;
}

} // namespace mdh::property
