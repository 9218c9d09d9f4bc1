#include "policy/guard/follow_ups.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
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

// Unlike CleanPath, this keeps "link/..", which need not lead back.
std::vector<absl::string_view> NamesIn(absl::string_view path) {
  return absl::StrSplit(path, '/', [](absl::string_view name) {
    return !name.empty() && name != ".";
  });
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
  next.script.path = files[0].path;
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
  for (const ByProcess* generation : {&recent_, &older_}) {
    const auto own = generation->find(attempt.pid);
    if (own != generation->end() && own->second.IsMetBy(attempt)) {
      return own->second.script;
    }
  }
  // A thread that calls exec goes on under the id of its process.
  if (BaseName(attempt.caller) != "env") return std::nullopt;
  for (const auto& [pid, next] : recent_) {
    if (!next.script.bare && next.IsMetBy(attempt)) return next.script;
  }
  return std::nullopt;
}

bool FollowUps::Expected::IsMetBy(const ExecAttempt& attempt) const {
  const std::vector<std::string>& argv = attempt.argv;
  const size_t at = script.bare ? 1 : leading.size();
  return attempt.caller == caller && attempt.working_directory == directory &&
         argv.size() > at &&
         std::equal(leading.begin(), leading.end(), argv.begin()) &&
         (script.bare ||
          BaseName(attempt.files[0].path) == BaseName(argv[0])) &&
         NamesIn(JoinPath(directory, argv[at])) == NamesIn(script.path) &&
         JoinFrom(argv, at + 1) == trailing;
}

}  // namespace bailiff
