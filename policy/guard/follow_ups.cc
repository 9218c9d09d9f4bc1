#include "policy/guard/follow_ups.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "base/path.h"
#include "policy/programs/env_shebang.h"

namespace bailiff {
namespace {

constexpr size_t kGenerationBytes = size_t{2} << 20;
constexpr size_t kBytesPerProcess = 512;

std::string JoinFrom(const std::vector<std::string>& argv, size_t start) {
  std::string joined;
  for (size_t i = start; i < argv.size(); ++i) {
    joined.append(argv[i]).push_back('\0');
  }
  return joined;
}

// Cleaning would drop "link/..", which the kernel does not.
bool SpellsSamePath(const std::string& a, const std::string& b) {
  return a == b ||
         (!absl::StrContains(a, "/../") && CleanPath(a) == CleanPath(b));
}

}  // namespace

void FollowUps::Expect(const ExecAttempt& attempt,
                       std::span<const ProgramFile> files) {
  recent_.erase(attempt.pid);
  older_.erase(attempt.pid);
  Expected next;
  if (files.size() == 1) {
    // If the exec fails, the caller is still what it was.
    next.caller = attempt.caller;
    next.script.bare = true;
  } else {
    if (BaseName(files.back().path) != "env") return;
    const size_t last = files.size() - 2;
    next.caller = files.back().real_path;
    next.leading = EnvShebangCommand(attempt.files[last].shebang_argument);
    if (next.leading.empty()) return;
    for (size_t i = last; i > 0; --i) {
      next.leading.push_back(files[i].path);
      const std::string& argument = attempt.files[i - 1].shebang_argument;
      if (!argument.empty()) next.leading.push_back(argument);
    }
  }
  next.script.real_path = files[0].real_path;
  next.script.writable = std::ranges::any_of(files, &ProgramFile::writable);
  next.directory = attempt.working_directory;
  next.path = files[0].path;
  next.trailing = JoinFrom(attempt.argv, 1);

  if (recent_bytes_ > kGenerationBytes) {
    older_ = std::exchange(recent_, {});
    recent_bytes_ = 0;
  }
  recent_bytes_ += kBytesPerProcess + next.trailing.size();
  recent_.emplace(attempt.pid, std::move(next));
}

std::optional<FollowUps::Script> FollowUps::Match(
    const ExecAttempt& attempt) const {
  auto found = recent_.find(attempt.pid);
  if (found == recent_.end()) {
    found = older_.find(attempt.pid);
    if (found == older_.end()) return std::nullopt;
  }
  const Expected& next = found->second;
  const std::vector<std::string>& argv = attempt.argv;
  const size_t script = next.script.bare ? 1 : next.leading.size();
  if (attempt.caller != next.caller ||
      attempt.working_directory != next.directory || argv.size() <= script ||
      !std::equal(next.leading.begin(), next.leading.end(), argv.begin()) ||
      !SpellsSamePath(JoinPath(next.directory, argv[script]), next.path) ||
      JoinFrom(argv, script + 1) != next.trailing) {
    return std::nullopt;
  }
  if (!next.script.bare &&
      BaseName(attempt.files[0].path) != BaseName(argv[0])) {
    return std::nullopt;
  }
  return next.script;
}

}  // namespace bailiff
