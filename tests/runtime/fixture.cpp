#include "tests/runtime/fixture.h"

#include <fcntl.h>
#include <filesystem>
#include <numeric>
#include <sys/wait.h>
#include <unistd.h>

namespace mdh::runtime {

std::string readFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY));
  return readAll(file.get());
}

void writeFile(const std::string& path, std::string_view bytes) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600));
  ASSERT_TRUE(writeAll(file.get(), bytes)) << path;
}

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

bool holdsInChild(const std::function<bool()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(action() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool runNest(Runtime& runtime, TestNest& nest) {
  mdh_call call;
  if (runtime.begin(call, nest.descriptor(), nest.arguments()))
    return true;
  runtime.end(call);
  return false;
}

std::vector<int> countingInts(size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TestWithFolder::TestWithFolder() : folder(testing::TempDir() + "mdh-runtime-XXXXXX") {
  if (mkdtemp(folder.data()) == nullptr)
    throw Error("cannot create " + folder);
}

TestWithFolder::~TestWithFolder() { std::filesystem::remove_all(folder); }

Settings TestWithFolder::settingsFor(DeviceKind kind) const {
  Settings settings;
  settings.device.kind = kind;
  settings.threads = 3;
  settings.traceFile = folder + "/trace";
  settings.cacheDirectory = folder + "/cache";
  return settings;
}

} // namespace mdh::runtime
