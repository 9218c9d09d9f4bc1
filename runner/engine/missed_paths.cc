#include "runner/engine/missed_paths.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/files/file_view.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"
#include "policy/files/wish.h"
#include "runner/workspace/changes/file_violation.h"

namespace bailiff {
namespace {

constexpr size_t kMostNamedPaths = 200;

// Programs try to write these, and go on without.
constexpr absl::string_view kRoutineWrites[] = {
    "/__pycache__", "/index.lock", "/fontconfig", "/.cache/",
    "/var/cache/",  "/var/log/",   "/run/",       "/.uuid"};

bool HasPart(absl::string_view text, std::span<const absl::string_view> parts) {
  return std::ranges::any_of(parts, [&](absl::string_view part) {
    return absl::StrContains(text, part);
  });
}

// The paths in the plan's words and in the lines that tell of a missing or shut
// file. Only those that can lead out of the workspace.
std::set<std::string> NamedPaths(const FileAccess& files,
                                 const v1::RunResult& result,
                                 absl::string_view errors, bool failed) {
  constexpr absl::string_view kComplaints[] = {
      "o such file", "ENOENT",   "ermission denied",
      "EACCES",      "ot found", "ot exist",
      "annot ",      "an't ",    "nable to"};
  std::set<std::string> paths;
  const auto add = [&](absl::string_view word) {
    std::string path(word);
    if (absl::ConsumePrefix(&word, "~/")) path = JoinPath(files.home(), word);
    if ((IsAbsolute(path) || path.starts_with("../")) &&
        paths.size() < kMostNamedPaths) {
      paths.insert(CleanPath(JoinPath(files.workspace(), path)));
    }
  };
  for (const absl::string_view line : absl::StrSplit(errors, '\n')) {
    if (!HasPart(line, kComplaints)) continue;
    for (const absl::string_view quoted :
         absl::StrSplit(line, absl::ByAnyChar("'\"`"))) {
      add(quoted);
      for (const absl::string_view word : absl::StrSplit(
               quoted, absl::ByAnyChar(" :,()"), absl::SkipEmpty())) {
        add(word);
      }
    }
  }
  for (const v1::Step& step : result.plan().steps()) {
    for (const v1::Word& one : step.words()) {
      const absl::string_view word = one.text();
      if (failed)
        add(absl::StartsWith(word, "-") ? word.substr(word.find('=') + 1)
                                        : word);
    }
  }
  return paths;
}

class MissExplainer {
 public:
  MissExplainer(const FileAccess& files, bool mounted)
      : files_(files), mounted_(mounted) {}

  void AddRead(const std::string& path, absl::string_view caller) {
    const Trail trail = FollowTrail(path);
    if (!trail.info || IsOwnToSandbox(path) || !reported_.insert(path).second ||
        files_.view().IsPassage(path) || path == files_.home() ||
        path == "/tmp") {
      return;
    }
    const FileView::Resolved inside = files_.view().Resolve(path);
    const bool granted = inside.place.area == FileView::Area::kGrant;
    const NameClass name = files_.Classify(trail.end);
    if (granted ? name.hidden.empty() : mounted_ && IsSupplied(inside)) return;
    const bool liftable =
        name.hidden.empty() || name.hidden_by_default || name.hidden_as_unknown;
    Add(path, "reading",
        name.hidden.empty()
            ? "it is on the host, outside everything that the policy grants"
            : absl::StrCat("it is hidden by ", name.hidden),
        liftable ? Mend("read", trail.end) : "", caller);
  }

  void AddWrite(const internal::MissedPath& missed) {
    const std::string& path = missed.path();
    const v1::PathAccess access = files_.Explain(path);
    // A grant of what does not exist is skipped.
    const Trail whole = FollowTrail(path);
    const Trail top = whole.info ? whole : FollowTrail(DirName(path));
    const FileView::Area area = files_.view().PlaceOf(path).area;
    // A write in a private folder fails only if the folder is just the host's.
    const bool is_private =
        area == FileView::Area::kTmp || area == FileView::Area::kHome;
    if (!top.info || IsOwnToSandbox(path) ||
        (access.writable() && !is_private) ||
        (is_private && mounted_ && files_.view().Resolve(DirName(path)).info) ||
        !reported_.insert(path).second) {
      return;
    }
    const std::string& why = access.explanation();
    // That is no doing of the policy's.
    if (absl::StrContains(why, "form a loop")) return;
    const NameClass name = files_.Classify(whole.end);
    const bool shut =
        area == FileView::Area::kSealed || top.end == "/" ||
        (name.any() && !name.protected_by_default && !name.hidden_by_default);
    Add(path, "changing",
        is_private ? "its folder is on the host, outside everything that the "
                     "policy grants"
                   : "it is " + why.substr(0, why.find(". To ")),
        shut ? "" : Mend("write", files_.GrantToWrite(top.end)),
        missed.caller());
    violations_.back().set_count(missed.count());
    violations_.back().set_routine(HasPart(path, kRoutineWrites));
  }

  std::vector<v1::Violation> Take() { return std::move(violations_); }

 private:
  static bool IsOwnToSandbox(const std::string& path) {
    return IsWithinAny(path, {"/dev", "/proc", "/sys"});
  }

  static bool IsSupplied(const FileView::Resolved& inside) {
    return inside.info || inside.place.area == FileView::Area::kSealed ||
           inside.place.area == FileView::Area::kCache;
  }

  std::string Mend(absl::string_view field, absl::string_view path) const {
    return SpellSetting(field,
                        AsLiteralPattern(RelativeTo(path, files_.workspace())));
  }

  void Add(const std::string& path, absl::string_view doing,
           absl::string_view why, absl::string_view mend,
           absl::string_view caller) {
    violations_.push_back(workspace::FileViolation(
        path,
        absl::StrCat(doing, " ", RelativeTo(path, files_.workspace()),
                     " is not allowed: ", why),
        mend, caller));
  }

  const FileAccess& files_;
  const bool mounted_;
  std::set<std::string> reported_;
  std::vector<v1::Violation> violations_;
};

}  // namespace

std::vector<v1::Violation> ExplainMissed(
    const FileAccess& files, const std::vector<internal::MissedPath>& missed,
    absl::string_view errors, const v1::RunResult& result) {
  constexpr size_t kMostExplained = 100;
  const v1::Level level = result.guarantees().level();
  if (!files.platform().has_mounts || level == v1::NONE) return {};
  const bool failed = !result.has_exit_code() || result.exit_code() != 0;
  const std::set<std::string> named = NamedPaths(files, result, errors, failed);
  MissExplainer explainer(files, level == v1::FULL);
  for (const internal::MissedPath& one : missed) {
    if (one.write()) {
      explainer.AddWrite(one);
    } else if (named.contains(one.path()) ||
               (failed && absl::StrContains(errors, BaseName(one.path())) &&
                absl::StrContains(errors,
                                  RelativeTo(one.path(), files.workspace())))) {
      explainer.AddRead(one.path(), "");
    }
  }
  for (const std::string& path : failed ? named : std::set<std::string>()) {
    explainer.AddRead(path, "");
  }
  std::vector<v1::Violation> violations = explainer.Take();
  std::ranges::stable_partition(violations,
                                [](const auto& one) { return !one.routine(); });
  violations.resize(std::min(violations.size(), kMostExplained));
  return violations;
}

}  // namespace bailiff
