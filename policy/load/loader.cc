#include "policy/load/loader.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/load/consistency.h"
#include "policy/load/document.h"
#include "policy/load/parser.h"
#include "policy/load/source_file.h"
#include "policy/load/spelling.h"
#include "policy/load/validate.h"

namespace bailiff::loading {
namespace {

absl::Status TooLarge(absl::string_view name) {
  return absl::InvalidArgumentError(
      absl::StrCat(EscapeForDisplay(name),
                   ": the policy is larger than the limit of 4 MiB (",
                   kMostPolicyBytes, " bytes, with all that it extends)"));
}

// Walks the `extends` graph depth first, merging each policy after those that
// it builds on.
class Loader {
 public:
  explicit Loader(std::span<const Profile> profiles) : profiles_(profiles) {}

  // `real_path` is empty for text that is in no file.
  absl::Status AddText(absl::string_view text, const std::string& name,
                       const std::string& real_path) {
    RETURN_IF_ERROR(Spend(text.size(), name));
    Document& document = documents_.emplace_back(name);
    const absl::Status parsed = ParseDocument(text, document);
    // A later version explains any field that this one does not know.
    if (document.settings().has_version()) {
      RETURN_IF_ERROR(ValidateVersion(document));
    }
    RETURN_IF_ERROR(parsed);
    return Add(document, real_path);
  }

  absl::Status AddMessage(v1::Policy settings, const std::string& name) {
    RETURN_IF_ERROR(Spend(settings.ByteSizeLong(), name));
    Document& document = documents_.emplace_back(name);
    document.settings() = std::move(settings);
    return Add(document, "");
  }

  absl::Status AddMerged(const std::string& bytes) {
    return merged_.MergeFromString(bytes)
               ? absl::OkStatus()
               : absl::InternalError("the serialised policy is damaged");
  }

  // Whoever can replace a link on the way to a policy can replace the policy,
  // so that way is reported among its files.
  void NoteRoute(absl::string_view named, const std::string& real_path) {
    const std::string route = CleanPath(named);
    if (route != real_path && !IsWithin(route, "/dev") &&
        !IsWithin(route, "/proc") && routes_.insert(route).second) {
      merged_.add_source_file(route);
    }
  }

  absl::StatusOr<internal::MergedPolicy> Finish() {
    RETURN_IF_ERROR(CheckConsistency(merged_.general(), merge_order_));
    return std::move(merged_);
  }

 private:
  absl::Status Spend(size_t bytes, absl::string_view name) {
    if (bytes > bytes_left_) return TooLarge(name);
    bytes_left_ -= bytes;
    return absl::OkStatus();
  }

  absl::Status Add(Document& document, const std::string& real_path) {
    RETURN_IF_ERROR(Validate(document, pattern_budget_));
    if (!real_path.empty()) merged_.add_source_file(real_path);
    seen_.insert(real_path);
    chain_.push_back(real_path);
    for (int i = 0; i < document.settings().extends_size(); ++i) {
      RETURN_IF_ERROR(Extend(document, i));
    }
    chain_.pop_back();
    Merge(document);
    return absl::OkStatus();
  }

  absl::Status Extend(const Document& from, int index) {
    const std::string& source = from.settings().extends(index);
    const auto fail = [&](const absl::Status& cause) {
      return from.Error(
          {&from.settings(), v1::Policy::kExtendsFieldNumber, index},
          absl::StrCat("cannot extend ", Quoted(source), ": ",
                       EscapeForDisplay(cause.message())));
    };
    if (NamesProfile(source)) {
      const absl::Status added = AddProfile(source);
      return added.ok() ? added : fail(added);
    }
    const absl::StatusOr<std::string> path = Resolve(source);
    if (!path.ok()) return fail(path.status());
    if (seen_.contains(*path)) return absl::OkStatus();
    const absl::StatusOr<std::string> text = ReadFile(*path, kMostPolicyBytes);
    if (absl::IsResourceExhausted(text.status())) return TooLarge(*path);
    if (!text.ok()) return fail(text.status());
    return AddText(*text, *path, *path);
  }

  // The real path of a file that the innermost policy may extend.
  absl::StatusOr<std::string> Resolve(const std::string& source) {
    std::string path = source;
    if (absl::StartsWith(source, "~/")) {
      path = JoinPath(Host::Current().home, source.substr(2));
    } else if (!IsAbsolute(source)) {
      const std::string profile = absl::StrCat("builtin:", source);
      // The current directory may be the workspace, which is not trusted.
      path =
          chain_.back().empty() ? "" : JoinPath(DirName(chain_.back()), source);
      if (!Stat(path).ok() && FindProfile(profiles_, profile).ok()) {
        return absl::NotFoundError(
            absl::StrCat("did you mean \"", profile, "\"?"));
      }
      if (path.empty()) {
        return absl::InvalidArgumentError(
            "this policy is in no folder, so give an absolute path");
      }
    }
    const std::string named = path;
    ASSIGN_OR_RETURN(path, RealPath(named));
    NoteRoute(named, path);
    if (const auto again = std::ranges::find(chain_, path);
        again != chain_.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "extends makes a cycle: ", absl::StrJoin(again, chain_.end(), " -> "),
          " -> ", path));
    }
    if (!seen_.contains(path) && documents_.size() >= kMostPolicyFiles) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a policy is made of at most ", kMostPolicyFiles, " files"));
    }
    return path;
  }

  absl::Status AddProfile(absl::string_view name) {
    ASSIGN_OR_RETURN(const Profile profile, FindProfile(profiles_, name));
    if (!seen_.emplace(profile.name).second) return absl::OkStatus();
    return AddMerged(std::string(profile.bytes));
  }

  void Merge(Document& document) {
    v1::Policy& settings = document.settings();
    const std::string file = ToValidUtf8(BaseName(document.name()));
    for (v1::Rule& rule : *settings.mutable_rule()) {
      const uint32_t line = document.Find({&rule}).line;
      merged_.add_origin(line == 0 ? file : absl::StrCat(file, ":", line));
      *merged_.add_rule() = std::move(rule);
    }
    settings.clear_rule();
    settings.clear_extends();
    merged_.mutable_general()->MergeFrom(settings);
    merge_order_.push_back(&document);
  }

  std::span<const Profile> profiles_;
  internal::MergedPolicy merged_;
  std::deque<Document> documents_;
  std::vector<const Document*> merge_order_;
  // The real paths of the policies that are being extended, outermost first.
  std::vector<std::string> chain_;
  absl::flat_hash_set<std::string> seen_;
  absl::flat_hash_set<std::string> routes_;
  size_t bytes_left_ = kMostPolicyBytes;
  PatternBudget pattern_budget_;
};

}  // namespace

bool NamesProfile(absl::string_view source) {
  return absl::StartsWithIgnoreCase(source, "builtin:");
}

absl::StatusOr<Profile> FindProfile(std::span<const Profile> profiles,
                                    absl::string_view name) {
  std::vector<std::string> names;
  for (const Profile& profile : profiles) {
    if (absl::EqualsIgnoreCase(profile.name, name)) return profile;
    names.emplace_back(profile.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("there is no profile ", Quoted(name), "; there are ",
                   absl::StrJoin(names, " and ")));
}

absl::StatusOr<internal::MergedPolicy> LoadFile(
    const std::string& path, std::span<const Profile> profiles) {
  if (path.empty()) {
    return absl::InvalidArgumentError("the policy's path is empty");
  }
  const absl::StatusOr<std::string> text =
      ReadFileOrPipe(path, kMostPolicyBytes);
  if (absl::IsResourceExhausted(text.status())) return TooLarge(path);
  if (const std::string profile = absl::StrCat("builtin:", path);
      !text.ok() && FindProfile(profiles, profile).ok()) {
    return absl::NotFoundError(
        absl::StrCat(text.status().message(), "; did you mean ", profile, "?"));
  }
  RETURN_IF_ERROR(text.status());
  const absl::StatusOr<FileInfo> info = Stat(path);
  const bool in_file =
      info.ok() && info->type == FileType::kRegular && info->links != 0;
  Loader loader(profiles);
  std::string real_path;
  if (in_file) {
    ASSIGN_OR_RETURN(real_path, RealPath(path));
    loader.NoteRoute(JoinPath(CurrentDirectory().value_or("/"), path),
                     real_path);
  }
  RETURN_IF_ERROR(loader.AddText(*text, path, real_path));
  return loader.Finish();
}

absl::StatusOr<internal::MergedPolicy> LoadText(
    absl::string_view text, const std::string& name,
    std::span<const Profile> profiles) {
  Loader loader(profiles);
  RETURN_IF_ERROR(loader.AddText(text, name, ""));
  return loader.Finish();
}

absl::StatusOr<internal::MergedPolicy> LoadMessage(
    const v1::Policy& settings, std::span<const Profile> profiles) {
  Loader loader(profiles);
  RETURN_IF_ERROR(loader.AddMessage(settings, "policy"));
  return loader.Finish();
}

absl::StatusOr<internal::MergedPolicy> LoadOnto(
    const std::string& base, const v1::Policy& more, const std::string& name,
    std::span<const Profile> profiles) {
  v1::Policy settings = more;
  if (!settings.has_version()) settings.set_version(1);
  Loader loader(profiles);
  RETURN_IF_ERROR(loader.AddMerged(base));
  RETURN_IF_ERROR(loader.AddMessage(std::move(settings), name));
  return loader.Finish();
}

}  // namespace bailiff::loading
