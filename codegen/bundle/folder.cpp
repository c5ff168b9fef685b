// A new folder appears by one rename. In a folder that exists, all texts are staged first; the build file then goes
// first and comes back last, so that a mixture of two bundles never builds.
#include "codegen/bundle/bundle.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

namespace mdh::bundle {
namespace {

namespace fs = std::filesystem;
using Paths = std::set<std::string>;

constexpr const char* manifestPath = "mdh/manifest.txt";

std::string manifestHead() { return "mdh bundle format " + std::to_string(formatVersion); }

std::string manifestOf(const Paths& paths) {
  std::string text = manifestHead() + '\n';
  for (const std::string& path : paths)
    text.append(path) += '\n';
  return text;
}

bool isPresent(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

/// The files that an earlier run wrote.
Result<Paths> readManifest(const fs::path& folder) {
  const fs::path manifest = folder / manifestPath;
  if (!isPresent(manifest))
    return Paths();
  std::ifstream in(manifest);
  const auto readLine = [&](std::string& line) { return static_cast<bool>(std::getline(in, line)); };
  if (std::string head; !readLine(head) || head != manifestHead())
    return Error{"'" + manifest.string() + "' does not start with '" + manifestHead() +
                 "'; remove the old bundle, or choose another folder"};
  Paths paths;
  for (std::string line; readLine(line);) {
    const fs::path path(line);
    if (path.empty() || path.is_absolute() || std::ranges::count(path, fs::path("..")) != 0)
      return Error{"'" + manifest.string() + "' lists '" + line + "', which is not in the bundle; remove that line"};
    paths.insert(line);
  }
  return paths;
}

std::optional<Error> checkReplaceable(const fs::path& folder, const std::string& path, bool isOurs,
                                      const std::vector<fs::path>& inputs) {
  const fs::path file = folder / path;
  for (fs::path parent = fs::path(path).parent_path(); !parent.empty(); parent = parent.parent_path())
    if (isPresent(folder / parent) && !fs::is_directory(fs::symlink_status(folder / parent)))
      return Error{"'" + (folder / parent).string() + "' is not a plain folder; move it, or choose another folder"};
  if (!isPresent(file))
    return std::nullopt;
  std::error_code ignored;
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(input, file, ignored); }))
    return Error{"the bundle would replace its own input '" + file.string() + "'; choose another folder"};
  if (!isOurs || fs::is_directory(file))
    return Error{"the bundle would replace '" + file.string() +
                 "', which no bundle wrote; move it, or choose another folder"};
  return std::nullopt;
}

bool holds(const fs::path& file, const std::string& text) {
  std::ifstream in(file, std::ios::binary);
  return in && std::string(std::istreambuf_iterator<char>(in), {}) == text;
}

[[noreturn]] void failWithErrno(const fs::path& path) {
  throw fs::filesystem_error("write", path, std::error_code(errno, std::generic_category()));
}

/// A folder beside the destination, so that renaming is atomic.
class Staging {
public:
  explicit Staging(const fs::path& parent) {
    std::string pattern = parent / ".mdh-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      failWithErrno(parent);
    root_ = pattern;
  }
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// One level down, since the temporary folder itself is private to the user.
  fs::path folder() const { return root_ / "bundle"; }

  void write(const std::string& path, const std::string& text) const {
    const fs::path file = folder() / path;
    fs::create_directories(file.parent_path());
    std::ofstream out(file, std::ios::binary);
    out << text;
    out.close();
    if (!out)
      failWithErrno(file);
  }

  void move(const std::string& staged, const fs::path& destination) const {
    fs::create_directories(destination.parent_path());
    fs::rename(folder() / staged, destination);
  }

private:
  fs::path root_;
};

void createFolder(const Files& files, const Paths& paths, const fs::path& folder) {
  fs::create_directories(folder.parent_path());
  const Staging staging(folder.parent_path());
  for (const auto& [path, text] : files)
    staging.write(path, text);
  staging.write(manifestPath, manifestOf(paths));
  fs::rename(staging.folder(), folder);
}

void removeWithEmptyParents(const fs::path& folder, fs::path path) {
  fs::remove(folder / path);
  std::error_code notEmpty;
  while (!(path = path.parent_path()).empty())
    fs::remove(folder / path, notEmpty);
}

/// Files that are up to date keep their times, and are not built again.
void updateFolder(const Files& files, const Paths& paths, const Paths& all, const fs::path& folder) {
  std::vector<std::string> changed;
  for (const auto& [path, text] : files)
    if (!holds(folder / path, text))
      changed.push_back(path);
  if (changed.empty() && holds(folder / manifestPath, manifestOf(paths)))
    return;
  const std::string build(buildFile), bothManifests = std::string(manifestPath) + ".both";
  std::erase(changed, build);
  changed.push_back(build);

  const Staging staging(folder);
  for (const std::string& path : changed)
    staging.write(path, files.at(path));
  staging.write(bothManifests, manifestOf(all));
  staging.write(manifestPath, manifestOf(paths));

  staging.move(bothManifests, folder / manifestPath); // After a kill, the next run still knows what is its own.
  fs::remove(folder / build);
  for (const std::string& path : all)
    if (!paths.contains(path))
      removeWithEmptyParents(folder, path);
  for (const std::string& path : changed)
    staging.move(path, folder / path);
  staging.move(manifestPath, folder / manifestPath);
}

std::optional<Error> writeOrThrow(const Files& files, const fs::path& folder, const std::vector<fs::path>& inputs) {
  Paths paths;
  for (const auto& file : files)
    paths.insert(file.first);
  if (!isPresent(folder)) {
    const fs::path whole = fs::weakly_canonical(fs::absolute(folder));
    createFolder(files, paths, whole.has_filename() ? whole : whole.parent_path());
    return std::nullopt;
  }
  if (!fs::is_directory(folder))
    return Error{"'" + folder.string() + "' is not a folder; give '-o' a folder for the bundle"};
  const Result<Paths> old = readManifest(folder);
  if (!old)
    return old.error();
  Paths all = *old;
  all.insert(paths.begin(), paths.end());
  for (const std::string& path : all)
    if (std::optional<Error> error = checkReplaceable(folder, path, old->contains(path), inputs))
      return error;
  updateFolder(files, paths, all, folder);
  return std::nullopt;
}

} // namespace

std::optional<Error> writeFolder(const Files& files, const fs::path& folder, const std::vector<fs::path>& inputs) {
  try {
    return writeOrThrow(files, folder, inputs);
  } catch (const fs::filesystem_error& error) {
    return Error{"cannot write the bundle '" + folder.string() + "': " + error.code().message()};
  }
}

} // namespace mdh::bundle
