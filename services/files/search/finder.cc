#include "services/files/search/finder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::file_ops {
namespace {

using v1::SearchExclusion;

constexpr uint32_t kMostContextLines = 50;
constexpr size_t kMostGlobs = 1'024;
// Stands for the top of the search, since a PathPattern is absolute.
constexpr char kGlobTop[] = "/top";

bool AnyMatches(const std::vector<PathPattern>& patterns,
                absl::string_view path) {
  if (patterns.empty()) return false;
  const std::string absolute = JoinPath(kGlobTop, path);
  return std::ranges::any_of(patterns, [&](const PathPattern& pattern) {
    return pattern.Matches(absolute, LetterCase::kExact);
  });
}

}  // namespace

absl::StatusOr<Globs> Globs::Parse(
    const google::protobuf::RepeatedPtrField<std::string>& texts) {
  Globs globs;
  for (const std::string& text : texts) {
    const auto patterns = PathPattern::Parse("./" + text, kGlobTop, kGlobTop);
    if (text.empty() || !patterns.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the glob \"", EscapeForDisplay(text.substr(0, 200)),
          "\": ", text.empty() ? "it is empty" : patterns.status().message()));
    }
    const bool by_path = absl::StrContains(text, '/') || text == "**";
    std::vector<PathPattern>& list = by_path ? globs.paths_ : globs.names_;
    list.insert(list.end(), patterns->begin(), patterns->end());
    if (list.size() > kMostGlobs) {
      return absl::InvalidArgumentError(
          absl::StrCat("more than ", kMostGlobs, " globs"));
    }
  }
  return globs;
}

bool Globs::Match(absl::string_view path) const {
  if (AnyMatches(names_, BaseName(path))) return true;
  // A folder stands for all that it holds.
  for (; !paths_.empty() && path != "."; path = DirName(path)) {
    if (AnyMatches(paths_, path)) return true;
  }
  return AnyMatches(paths_, "");
}

absl::StatusOr<std::unique_ptr<Finder>> Finder::Create(
    const Tree& tree, const Host& host, const v1::StartSearchRequest& request,
    Node top) {
  if (request.context_lines() > kMostContextLines) {
    return absl::InvalidArgumentError(
        absl::StrCat("context_lines is at most ", kMostContextLines));
  }
  ASSIGN_OR_RETURN(Matcher matcher, Matcher::Create(request));
  ASSIGN_OR_RETURN(Globs include, Globs::Parse(request.include()));
  ASSIGN_OR_RETURN(Globs exclude, Globs::Parse(request.exclude()));
  std::unique_ptr<Finder> finder(
      new Finder(tree, host, request, top, std::move(matcher),
                 std::move(include), std::move(exclude)));
  finder->top_pending_ = top.exists() && !top.Is(FileType::kDirectory);
  if (!finder->top_pending_) {
    RETURN_IF_ERROR(tree.About(top.path, finder->walk_.Descend(top, top.path)));
  }
  return finder;
}

Finder::Finder(const Tree& tree, const Host& host,
               const v1::StartSearchRequest& request, Node top, Matcher matcher,
               Globs include, Globs exclude)
    : tree_(tree),
      request_(request),
      top_(std::move(top)),
      matcher_(std::move(matcher)),
      include_(std::move(include)),
      exclude_(std::move(exclude)),
      walk_(tree),
      ignores_(tree, host) {}

std::optional<Finding> Finder::OfFile(const Node& node) const {
  if (request_.names()) return std::nullopt;
  if (node.Is(FileType::kRegular)) {
    return Finding{.folder = node.folder, .name = node.name};
  }
  return Finding{.excluded = node.Is(FileType::kSymlink)
                                 ? SearchExclusion::SYMLINK
                                 : SearchExclusion::SPECIAL};
}

absl::StatusOr<std::optional<Finding>> Finder::Examine(const Walk::Step& step,
                                                       bool included) {
  ASSIGN_OR_RETURN(Node node, tree_.Child(step.folder, step.entry.name));
  const bool linked = node.Is(FileType::kSymlink) && request_.follow_symlinks();
  if (linked) {
    ASSIGN_OR_RETURN(node, tree_.Resolve(node.path, Follow::kYes));
  }
  if (!node.exists()) return NoSuchFile();
  if (!node.Is(FileType::kDirectory)) {
    return included ? OfFile(node) : std::nullopt;
  }
  if (request_.follow_symlinks() && walk_.IsInside(node)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a symlink cycle, which leads back to ", tree_.Shown(node.path)));
  }
  if (linked && !linked_folders_.insert(node.path).second) {
    return Finding{.excluded = SearchExclusion::SYMLINK};
  }
  RETURN_IF_ERROR(walk_.Descend(node, step.path));
  ignores_.Enter(walk_, step.path);
  return std::nullopt;
}

// In a repository, the ignore files say which of them are not the project's.
bool Finder::IsLeftOutForItsDot(absl::string_view name) const {
  if (name.front() != '.' || request_.include_hidden()) return false;
  if (!ignores_.InRepository()) return name != ".github";
  return name == ".git" || name == ".hg" || name == ".jj" || name == ".svn";
}

void Finder::Judge(const Walk::Step& step, std::vector<Finding>& findings) {
  const std::string& name = step.entry.name;
  const absl::string_view relative = RelativeTo(step.path, top_.path);
  const auto leave_out = [&](SearchExclusion::Why why) {
    findings.push_back({.path = step.path, .excluded = why});
  };
  if (step.entry.type != FileType::kSymlink &&
      !tree_.rules().CheckEntryVisible(JoinPath(step.folder.path, name)).ok()) {
    return leave_out(SearchExclusion::HIDDEN_BY_POLICY);
  }
  if (IsLeftOutForItsDot(name)) return leave_out(SearchExclusion::DOT_NAME);
  if (exclude_.Match(relative)) return leave_out(SearchExclusion::EXCLUDE_GLOB);
  if (!request_.include_ignored() &&
      ignores_.IsIgnored(step.path, step.entry.type == FileType::kDirectory)) {
    return leave_out(SearchExclusion::IGNORED);
  }
  const bool included = include_.empty() || include_.Match(relative);
  if (request_.names() && included && matcher_.FindInLine(name)) {
    findings.push_back({.path = step.path});
  }
  // Most entries are these, and need no system call here.
  if (step.entry.type == FileType::kRegular && !step.folder.has_mounts) {
    if (included && !request_.names()) {
      findings.push_back({step.path, step.folder.directory, name});
    }
    return;
  }
  absl::StatusOr<std::optional<Finding>> examined = Examine(step, included);
  if (!examined.ok()) {
    findings.push_back({.path = step.path, .error = examined.status()});
  } else if (*examined) {
    findings.emplace_back(**std::move(examined)).path = step.path;
  }
}

std::optional<std::string> Finder::Advance(std::vector<Finding>& findings) {
  if (std::exchange(top_pending_, false)) {
    std::optional<Finding> finding = OfFile(top_);
    if (request_.names() && matcher_.FindInLine(BaseName(top_.path))) {
      finding.emplace();
    }
    if (finding) findings.emplace_back(*std::move(finding)).path = top_.path;
    return top_.path;
  }
  // Not before, when the thread may have more privileges.
  if (!std::exchange(begun_, true) && walk_.depth() > 0) ignores_.Begin(walk_);
  std::optional<Walk::Step> step = walk_.Next();
  if (!step) return std::nullopt;
  ignores_.KeepUpWith(walk_);
  Judge(*step, findings);
  return std::move(step->path);
}

}  // namespace bailiff::file_ops
