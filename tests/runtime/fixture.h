#pragma once

#include "runtime/runtime.h"
#include "tests/runtime/test_nest.h"

#include <gtest/gtest.h>

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, std::string(text))

namespace mdh::runtime {

std::string readFile(const std::string& path);
/// Creates the folders on the way.
void writeFile(const std::string& path, std::string_view bytes);

/// The message of the Error that the action throws, or "no error".
std::string errorOf(const std::function<void()>& action);

/// Runs the action in a forked child, and returns whether it gave true in good time.
bool holdsInChild(const std::function<bool()>& action);

/// Behaves like generated code, with an empty original loop. Returns whether the runtime ran the nest.
bool runNest(Runtime& runtime, TestNest& nest);

std::vector<int> countingInts(size_t count);

class TestWithFolder : public testing::Test {
protected:
  TestWithFolder();
  ~TestWithFolder() override;

  /// With the trace and the cache in the folder.
  [[nodiscard]] Settings settingsFor(DeviceKind kind) const;
  [[nodiscard]] std::string trace() const { return readFile(folder + "/trace"); }

  std::string folder;
};

} // namespace mdh::runtime
