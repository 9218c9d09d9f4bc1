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
#include "policy/load/ceilings/ceiling.h"
#include "policy/load/settings.h"
#include "policy/load/spelling.h"
#include "policy/load/text/document.h"
#include "policy/load/text/parser.h"
#include "policy/load/text/source_file.h"
#include "policy/load/validate.h"

namespace bailiff::loading {
namespace {

absl::Status TooLarge(absl::string_view name) {
  return absl::InvalidArgumentError(
      absl::StrCat(EscapeForDisplay(name),
                   ": the policy is larger than the limit of 4 MiB (",
                   kMostPolicyBytes, " bytes, with all that it extends)"));
}

// What a policy and its ceilings may still spend, together.
struct LoadBudget {
  size_t bytes = kMostPolicyBytes;
  size_t files = kMostPolicyFiles;
  PatternBudget patterns;
};

std::string OriginOf(const Document& document, Place place) {
  const std::string file = ToValidUtf8(BaseName(document.name()));
  const uint32_t line = document.Find(place).line;
  return line == 0 ? file : absl::StrCat(file, ":", line);
}

// Walks the `extends` graph depth first, merging each policy after those that
// it builds on.
class Loader {
 public:
  explicit Loader(std::span<const Profile> profiles) : profiles_(profiles) {}
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;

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
    ApplyCeilings(merged_);
    return std::move(merged_);
  }

 private:
  absl::Status Spend(size_t bytes, absl::string_view name) {
    if (bytes > budget_->bytes) return TooLarge(name);
    budget_->bytes -= bytes;
    if (budget_->files > 0) --budget_->files;
    return absl::OkStatus();
  }

  absl::Status Add(Document& document, const std::string& real_path) {
    RETURN_IF_ERROR(Validate(document, budget_->patterns));
    if (!real_path.empty()) merged_.add_source_file(real_path);
    seen_.insert(real_path);
    chain_.push_back(real_path);
    for (int i = 0; i < document.settings().extends_size(); ++i) {
      RETURN_IF_ERROR(Follow(document, v1::Policy::kExtendsFieldNumber, i));
    }
    for (int i = 0; i < document.settings().ceiling_size(); ++i) {
      RETURN_IF_ERROR(LoadCeiling(document, i));
    }
    chain_.pop_back();
    Merge(document);
    return absl::OkStatus();
  }

  // A ceiling is a policy of its own, which shares only the limits on loading.
  absl::Status LoadCeiling(const Document& from, int index) {
    Loader above(profiles_);
    above.budget_ = budget_;
    above.chain_ = chain_;
    RETURN_IF_ERROR(above.Follow(from, v1::Policy::kCeilingFieldNumber, index));
    ASSIGN_OR_RETURN(internal::MergedPolicy ceiling, above.Finish());
    return AddCeiling(std::move(ceiling), from.settings().ceiling(index),
                      merged_);
  }

  // Merges in what one entry of `extends` or `ceiling` names.
  absl::Status Follow(const Document& from, int field, int index) {
    const bool extends = field == v1::Policy::kExtendsFieldNumber;
    const std::string& source = extends ? from.settings().extends(index)
                                        : from.settings().ceiling(index);
    const auto fail = [&](const absl::Status& cause) {
      return from.Error(
          {&from.settings(), field, index},
          absl::StrCat(extends ? "cannot extend " : "cannot load the ceiling ",
                       Quoted(source), ": ",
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
    ASSIGN_OR_RETURN(std::string path, PathFromUser(source));
    if (absl::StartsWith(path, "~/")) {
      path = JoinPath(Host::Current().home, path.substr(2));
    } else if (!IsAbsolute(path)) {
      const std::string profile = absl::StrCat("builtin:", source);
      // The current directory may be the workspace, which is not trusted.
      path =
          chain_.back().empty() ? "" : JoinPath(DirName(chain_.back()), path);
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
    if (!seen_.contains(path) && budget_->files == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a policy is made of at most ", kMostPolicyFiles, " files"));
    }
    return path;
  }

  absl::Status AddProfile(absl::string_view name) {
    ASSIGN_OR_RETURN(const Profile profile, FindProfile(profiles_, name));
    if (!seen_.emplace(profile.name).second) return absl::OkStatus();
    internal::MergedPolicy added;
    if (!added.ParseFromString(std::string(profile.bytes))) {
      return absl::InternalError("a built-in profile is damaged");
    }
    for (const Setting& setting : ListSettings(added.general())) {
      NoteOrigin(setting, std::string(profile.name));
    }
    merged_.mutable_general()->MergeFrom(added.general());
    merged_.mutable_origin()->MergeFrom(added.origin());
    for (v1::Rule& rule : *added.mutable_rule()) {
      *merged_.add_rule() = std::move(rule);
    }
    return absl::OkStatus();
  }

  void NoteOrigin(const Setting& setting, std::string origin) {
    internal::Written& written = *merged_.add_written();
    written.set_setting(setting.Line());
    written.set_origin(std::move(origin));
  }

  void Merge(Document& document) {
    v1::Policy& settings = document.settings();
    for (v1::Rule& rule : *settings.mutable_rule()) {
      merged_.add_origin(OriginOf(document, {&rule}));
      *merged_.add_rule() = std::move(rule);
    }
    settings.clear_rule();
    settings.clear_extends();
    settings.clear_ceiling();
    for (const Setting& setting : ListSettings(settings)) {
      NoteOrigin(setting, OriginOf(document, setting.place));
    }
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
  LoadBudget own_budget_;
  LoadBudget* budget_ = &own_budget_;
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
  return absl::InvalidArgumentError(absl::StrCat("there is no profile ",
                                                 Quoted(name), "; there are ",
                                                 absl::StrJoin(names, ", ")));
}

absl::StatusOr<internal::MergedPolicy> LoadFile(
    const std::string& source, std::span<const Profile> profiles) {
  if (source.empty()) {
    return absl::InvalidArgumentError("the policy's path is empty");
  }
  ASSIGN_OR_RETURN(const std::string path, PathFromUser(source));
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
