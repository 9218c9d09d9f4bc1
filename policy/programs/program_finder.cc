#include "policy/programs/program_finder.h"

#include <utility>

#include "absl/strings/match.h"
#include "base/path.h"
#include "base/shebang.h"
#include "base/status_macros.h"
#include "policy/programs/content.h"
#include "policy/programs/env_shebang.h"
#include "policy/programs/pin_set.h"
#include "policy/programs/program_cache.h"
#include "policy/programs/search_path.h"
#include "policy/programs/trust.h"
#include "policy/programs/windows_search.h"

namespace bailiff {
namespace {

// A rule may be what makes its own program readable.
v1::FileGrants GrantsOfRules(const v1::Policy& policy) {
  v1::FileGrants all;
  for (const v1::Rule& rule : policy.rule()) {
    if (rule.has_files()) all.MergeFrom(rule.files());
  }
  return all;
}

}  // namespace

class ProgramFinder::State {
 public:
  using Found = std::shared_ptr<const InspectedFile>;

  State(FileAccess files, SearchPath path, const v1::Policy& policy)
      : files_(std::move(files)), path_(std::move(path)) {
    for (const v1::Pin& pin : policy.pin()) {
      pins_.Add(pin, RealPathOf(pin.program()),
                files_.platform().has_program_extensions);
    }
  }

  const FileAccess& files() const { return files_; }
  const SearchPath& path() const { return path_; }
  const PinSet& pins() const { return pins_; }

  Found Lookup(absl::string_view word, const std::string& directory,
               std::span<const std::string> first) const {
    if (word.empty()) return nullptr;
    if (absl::StrContains(word, '/')) return AtPath(JoinPath(directory, word));
    for (const std::string& folder : first) {
      Found found = AtPath(JoinPath(JoinPath(directory, folder), word));
      if (found) return found;
    }
    return OnPath(word);
  }

  bool Trusts(const std::string& path, const std::string& real_path,
              bool script) const {
    if (!IsHostsOwn(files_, real_path)) return false;
    if (script && !IsHostsSpelling(files_, path)) return false;
    if (IsOwnName(BaseName(path), BaseName(real_path))) return true;
    return Vouches(AtPath(path), real_path) ||
           Vouches(OnPath(BaseName(path)), real_path);
  }

 private:
  std::string RealPathOf(const std::string& word) const {
    if (files_.platform().has_program_extensions) {
      const std::optional<Program> program =
          WindowsSearch(files_, path_)
              .Find(word, files_.workspace(), {}, Searcher::kDirect);
      return program ? program->file.real_path : "";
    }
    const Found found = Lookup(word, files_.workspace(), {});
    return found ? found->file.real_path : "";
  }

  static bool Vouches(const Found& found, const std::string& real_path) {
    return found && !found->file.writable && found->file.real_path == real_path;
  }

  Found OnPath(absl::string_view name) const {
    Found known = cache_.Get(name);
    const absl::string_view known_in = known ? DirName(known->file.path) : "";
    for (size_t i = 0; i < path_.folders.size(); ++i) {
      // Folders that commands can write are searched every time.
      if (known && path_.stable[i]) {
        if (known_in == path_.folders[i]) return known;
        continue;
      }
      Found found = Inspect(JoinPath(path_.folders[i], name));
      if (!found) continue;
      if (path_.stable[i] && !found->file.writable) cache_.Put(name, found);
      return found;
    }
    return nullptr;
  }

  Found AtPath(const std::string& path) const {
    if (Found known = cache_.Get(path)) return known;
    std::shared_ptr<InspectedFile> found = Inspect(path);
    if (!found) return nullptr;
    ProgramFile& file = found->file;
    // A link that anyone could have made is as good as the PATH's own of the
    // same name, if both lead to the same file.
    if (file.writable && !found->shebang &&
        IsHostsOwn(files_, file.real_path)) {
      file.writable = !Vouches(OnPath(BaseName(path)), file.real_path);
    }
    if (!file.writable) cache_.Put(path, found);
    return found;
  }

  std::shared_ptr<InspectedFile> Inspect(const std::string& path) const {
    absl::StatusOr<FileAccess::Located> located = files_.Locate(path);
    if (!located.ok() || !located->info.IsProgram()) return nullptr;
    auto found = std::make_shared<InspectedFile>();
    if (const auto content = OpenRegularFile(located->host_path);
        content.ok()) {
      found->shebang = ParseShebang(ReadFileHead(*content, kShebangBytes));
    }
    const std::string& real_path = located->real_path;
    const bool trusted = IsHostsOwn(files_, real_path) &&
                         (!found->shebang || IsHostsSpelling(files_, path)) &&
                         (IsOwnName(BaseName(path), BaseName(real_path)) ||
                          IsHostsLink(files_, path, real_path));
    found->file = {.path = path,
                   .real_path = std::move(located->real_path),
                   .info = located->info,
                   .writable = !trusted,
                   .host_path = std::move(located->host_path)};
    return found;
  }

  const FileAccess files_;
  const SearchPath path_;
  PinSet pins_;
  mutable ProgramCache cache_;
};

ProgramFinder::ProgramFinder(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<ProgramFinder> ProgramFinder::Create(const Policy& policy,
                                                    const Host& host,
                                                    const FileAccess& files) {
  ASSIGN_OR_RETURN(FileAccess widest,
                   files.With(GrantsOfRules(policy.settings())));
  SearchPath path = SearchPath::Create(policy, host, files);
  return ProgramFinder(std::make_shared<const State>(
      std::move(widest), std::move(path), policy.settings()));
}

const std::vector<std::string>& ProgramFinder::trusted_path() const {
  return state_->path().folders;
}

const std::vector<std::string>& ProgramFinder::extensions() const {
  return state_->path().extensions;
}

std::optional<Program> ProgramFinder::Find(absl::string_view word,
                                           const std::string& directory,
                                           std::span<const std::string> first,
                                           Searcher searcher) const {
  if (state_->files().platform().has_program_extensions) {
    return WindowsSearch(state_->files(), state_->path())
        .Find(word, directory, first, searcher);
  }
  State::Found found = state_->Lookup(word, directory, first);
  if (!found) return std::nullopt;
  Program program{found->file};
  for (int depth = 0; found && found->shebang && depth < kMaxInterpreterDepth;
       ++depth) {
    const Shebang line = *found->shebang;
    found =
        state_->Lookup(JoinPath(directory, line.interpreter), directory, {});
    if (!found) break;
    program.interpreters.push_back(found->file);
    if (BaseName(line.interpreter) != "env") continue;
    const std::vector<std::string> command = EnvShebangCommand(line.argument);
    if (command.empty()) break;
    found = state_->Lookup(command[0], directory, first);
    if (found) program.interpreters.push_back(found->file);
  }
  return program;
}

std::optional<v1::Refusal> ProgramFinder::CheckPins(
    const Program& program) const {
  std::optional<v1::Refusal> refusal = CheckPin(program.file, Handle());
  for (const ProgramFile& interpreter : program.interpreters) {
    if (!refusal) refusal = CheckPin(interpreter, Handle());
  }
  return refusal;
}

bool ProgramFinder::Trusts(const std::string& path,
                           const std::string& real_path, bool script) const {
  return state_->Trusts(path, real_path, script);
}

bool ProgramFinder::HasPins() const { return !state_->pins().empty(); }

std::optional<v1::Refusal> ProgramFinder::CheckPin(
    const ProgramFile& file, const Handle& content) const {
  return state_->pins().Check(file, content);
}

}  // namespace bailiff
