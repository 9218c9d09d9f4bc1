#include "authoring/learn/paths.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "authoring/lint/lint.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/environment/variable_names.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"
#include "policy/files/wish.h"
#include "runner/redact/redactor.h"

namespace bailiff::learning {
namespace {

constexpr size_t kMostEntriesInGrant = 10'000;
constexpr size_t kLargestFileSearchedForKeys = size_t{64} << 10;

absl::Status Withheld(absl::string_view why) {
  return absl::PermissionDeniedError(why);
}

struct WantedPath {
  // As the policy would spell it.
  std::string setting;
  std::string real_path;
  bool write = false;
};

class PathVetter {
 public:
  explicit PathVetter(const Scope& scope)
      : scope_(scope), files_(scope.files) {}

  absl::StatusOr<WantedPath> Vet(const v1::Violation& violation) {
    const std::string& mend = violation.refusal().suggestion();
    RETURN_IF_ERROR(CheckNames(violation.subject(), false));
    if (mend.empty()) return Withheld("no grant would help");
    ASSIGN_OR_RETURN(const Policy trial, Policy::Parse("version: 1 " + mend));
    const v1::FilePolicy& asked = trial.settings().files();
    if (asked.read_size() + asked.write_size() != 1) {
      return Withheld("it takes more than a path");
    }
    WantedPath wanted{.write = asked.read().empty()};
    wanted.setting = wanted.write ? asked.write(0) : asked.read(0);
    ASSIGN_OR_RETURN(const auto patterns,
                     ParseSetting("", wanted.setting, files_.workspace(),
                                  files_.home(), files_.platform()));
    if (patterns.size() != 1 || !patterns[0].literal()) {
      return Withheld("it takes more than a path");
    }
    const Trail trail = FollowTrail(patterns[0].base());
    wanted.real_path = trail.end;
    RETURN_IF_ERROR(CheckNames(violation.subject(), wanted.write));
    RETURN_IF_ERROR(CheckNames(trail.end, wanted.write));
    if (!trail.info) return Withheld("it does not exist");
    RETURN_IF_ERROR(CheckLint(trial));
    // There the defaults go on hiding and protecting.
    if (IsWithinAny(trail.end, files_.projects())) return wanted;
    RETURN_IF_ERROR(CheckPlace(trail.end));
    entries_left_ = kMostEntriesInGrant;
    RETURN_IF_ERROR(CheckContent(trail.end, trail.info->type, wanted.write));
    return wanted;
  }

 private:
  // As if it lay in a project: nothing guards another project's files.
  absl::Status CheckName(absl::string_view path, bool write) const {
    const NameClass name =
        files_.names().OfEntry(DirName(path), BaseName(path), true);
    if (!name.hidden.empty()) {
      return Withheld(absl::StrCat(BaseName(path), " is hidden"));
    }
    if (write && (!name.protect.empty() ||
                  absl::EqualsIgnoreCase(BaseName(path), ".git"))) {
      return Withheld(absl::StrCat(BaseName(path), " is protected"));
    }
    return absl::OkStatus();
  }

  absl::Status CheckNames(const std::string& path, bool write) const {
    const NameClass name = files_.Classify(path);
    if (!name.hidden.empty()) return Withheld("it is hidden");
    if (write && !name.protect.empty()) return Withheld("it is protected");
    for (absl::string_view at = path;
         at.size() > 1 && !IsWithin(files_.workspace(), at); at = DirName(at)) {
      RETURN_IF_ERROR(CheckName(at, write));
    }
    return absl::OkStatus();
  }

  absl::Status CheckLint(const Policy& trial) const {
    ASSIGN_OR_RETURN(const auto scope,
                     Scope::Create(trial, scope_.host, files_.workspace()));
    std::vector<authoring::LintFinding> found;
    RETURN_IF_ERROR(authoring::LintSettings(*scope, found));
    for (const authoring::LintFinding& finding : found) {
      if (finding.message.starts_with("files")) {
        return Withheld(finding.message);
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckPlace(const std::string& path) const {
    if (IsWithin(files_.workspace(), path) || DirName(path) == "/") {
      return Withheld("it opens far more than a project needs");
    }
    if (IsWithin(path, files_.home()) &&
        absl::StartsWith(RelativeTo(path, files_.home()), ".")) {
      return Withheld("programs keep credentials in the home's dot-names");
    }
    return LooksSecret(BaseName(path), "")
               ? Withheld("its name is that of a credential")
               : absl::OkStatus();
  }

  absl::Status CheckContent(const std::string& path, FileType type,
                            bool write) {
    if (entries_left_-- == 0) return Withheld("it holds too much to check");
    RETURN_IF_ERROR(CheckName(path, write));
    if (type == FileType::kSymlink) return absl::OkStatus();
    if (type == FileType::kRegular) {
      const auto text = ReadFile(path, kLargestFileSearchedForKeys);
      return text.ok() && keys_.FindsSecretIn(*text)
                 ? Withheld(absl::StrCat(BaseName(path), " holds a credential"))
                 : absl::OkStatus();
    }
    if (type != FileType::kDirectory) {
      return Withheld(absl::StrCat(BaseName(path), " is a special file"));
    }
    ASSIGN_OR_RETURN(const auto entries, ListDirectory(path));
    for (const DirectoryEntry& entry : entries) {
      // A repository's config can hold a login.
      if (entry.name == ".git") return Withheld("it holds a repository");
      RETURN_IF_ERROR(
          CheckContent(JoinPath(path, entry.name), entry.type, write));
    }
    return absl::OkStatus();
  }

  const Scope& scope_;
  const FileAccess& files_;
  const Redactor keys_{Redactor::Strictest({}), {}};
  size_t entries_left_ = 0;
};

}  // namespace

LearnedPaths TakePaths(const Scope& scope, v1::RunResult& result) {
  LearnedPaths learned;
  PathVetter vetter(scope);
  std::map<std::string, WantedPath> wanted;
  google::protobuf::RepeatedPtrField<v1::Violation> left;
  for (v1::Violation& one : *result.mutable_violations()) {
    if (one.kind() == v1::Violation::FILE && !one.routine()) {
      const absl::StatusOr<WantedPath> path = vetter.Vet(one);
      if (path.ok()) {
        wanted.try_emplace(path->real_path, *path).first->second.write |=
            path->write;
        continue;
      }
      learned.notes.push_back(absl::StrCat(
          "left out ", RelativeTo(one.subject(), scope.files.workspace()), ": ",
          path.status().message()));
    }
    left.Add(std::move(one));
  }
  *result.mutable_violations() = std::move(left);
  std::vector<std::string> granted;
  for (const auto& entry : wanted) {
    const WantedPath& one = entry.second;
    if (std::ranges::any_of(wanted, [&](const auto& other) {
          return other.first != one.real_path &&
                 IsWithin(one.real_path, other.first) &&
                 (other.second.write || !one.write);
        })) {
      continue;
    }
    one.write ? learned.grants.add_write(one.setting)
              : learned.grants.add_read(one.setting);
    granted.push_back(one.setting);
  }
  if (!granted.empty()) {
    learned.notes.push_back(absl::StrCat(
        "the command asked for ", absl::StrJoin(granted, ", "),
        ", which the policy grants but this run did not reach; learn again "
        "with it as --policy to see what the command does next"));
  }
  return learned;
}

}  // namespace bailiff::learning
