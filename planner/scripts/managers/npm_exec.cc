#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/npm_project.h"

namespace bailiff::scripts {
namespace {

// The one program that npm takes from a package, or "".
std::string ProgramOf(const Manifest& manifest) {
  const auto& bin = manifest.bin;
  const std::string own(WithoutScope(manifest.name));
  if (bin.contains(own)) return own;
  const auto same = [&](const auto& one) {
    return one.second == bin.begin()->second;
  };
  return !bin.empty() && std::ranges::all_of(bin, same) ? bin.begin()->first
                                                        : "";
}

class NpmExec {
 public:
  // `home` is the package whose programs come first.
  NpmExec(Draft& draft, const NpmProject& project, const std::string& directory,
          const std::string& home)
      : draft_(draft), project_(project), directory_(directory), home_(home) {}

  void Expand(Arguments words) {
    const std::vector<std::string> packages = project_.Values("package");
    for (const std::string& spec : packages) Obtain(spec);
    if (const std::string text = project_.Value("call"); !text.empty()) {
      draft_.AddExec(text, directory_);
    } else if (words.empty()) {
      draft_.AddExec("sh", directory_);
    } else if (words[0].dynamic) {
      draft_.Defer("the program");
    } else {
      const std::string name(words[0].text);
      Start(packages.empty() ? Resolve(name) : name, words.subspan(1));
    }
  }

 private:
  // The package in the project, if that is what npm would use. Only a version
  // or the start of one is compared: any other range counts as a fetch.
  const Package* Installed(absl::string_view spec) {
    const auto [name, version] = ParsePackageSpec(spec);
    if (name.empty()) return nullptr;
    for (const std::string& folder : {home_, project_.root()}) {
      const Package* package = draft_.files().PackageIn(
          JoinPath(folder, absl::StrCat("node_modules/", name)));
      if (package == nullptr || package->manifest.name != name) continue;
      const std::string& have = package->manifest.version;
      if (version.empty() ||
          (absl::ascii_isdigit(version[0]) &&
           (have == version ||
            (absl::StartsWith(have, absl::StrCat(version, ".")) &&
             !absl::StrContains(have, '-'))))) {
        return package;
      }
    }
    return nullptr;
  }

  const Package* Obtain(absl::string_view spec) {
    if (const Package* package = Installed(spec)) return package;
    // A folder or a file is installed whatever `yes` says.
    JudgeFetch(draft_, spec,
               project_.IsOn("yes") || ParsePackageSpec(spec).name.empty());
    return nullptr;
  }

  // npm links the project into its cache to run a program of the project's own.
  bool ResolveOwn(const std::string& name) {
    for (const std::string& folder : {home_, project_.root()}) {
      const Package* package = draft_.files().PackageIn(folder);
      if (package == nullptr || !draft_.Check(package->status, package->file)) {
        continue;
      }
      const auto own = package->manifest.bin.find(name);
      if (own == package->manifest.bin.end()) continue;
      if (!project_.IsOn("ignore-scripts"))
        draft_.AddLifecycle(*package, kLinkEvents);
      // The planner would take the name for the system's program.
      const auto other = draft_.scope().programs.Find(name, directory_);
      if (other && !other->file.writable) {
        const std::string file =
            CleanPath(absl::StrCat(folder, "/", own->second));
        const Argument program[] = {{file}};
        draft_.AddWords(program);
      }
      return true;
    }
    return false;
  }

  bool ResolveIn(const std::string& bin, const std::string& name) {
    if (!draft_.files().Is(FileType::kRegular,
                           CleanPath(JoinPath(bin, name)))) {
      return false;
    }
    search_first_.push_back(bin);
    return true;
  }

  // The program that npm runs for a word, which may name a package instead.
  std::string Resolve(const std::string& name) {
    if (ResolveOwn(name)) return name;
    for (const std::string& folder : draft_.Ancestors(home_)) {
      if (ResolveIn(JoinPath(folder, "node_modules/.bin"), name)) return name;
    }
    // Programs installed globally lie beside node.
    const auto node = draft_.scope().programs.Find("node", directory_);
    if (node && ResolveIn(std::string(DirName(node->file.real_path)), name)) {
      return name;
    }
    const Package* package = Obtain(name);
    const std::string program =
        package == nullptr ? "" : ProgramOf(package->manifest);
    return program.empty() ? GuessProgram(name) : program;
  }

  void Start(const std::string& program, Arguments arguments) {
    const auto text = [&](const std::string& word) {
      return draft_.WithArguments(word, arguments, QuoteAsNpm, directory_);
    };
    if (draft_.scope().platform().has_cmd) {
      return draft_.AddExec(text(program), directory_, search_first_);
    }
    std::vector<std::string> older;
    if (QuoteAsNpm(program) == program) {
      older = {text(program), text(absl::StrCat("\"", program, "\""))};
    }
    draft_.AddExec(text(SingleQuoted(program)), directory_, search_first_,
                   older);
  }

  Draft& draft_;
  const NpmProject& project_;
  const std::string& directory_;
  const std::string& home_;
  std::vector<std::string> search_first_;
};

}  // namespace

void ExpandNpmExec(Draft& draft, const NpmProject& project, Arguments words) {
  // This holds for the whole run, so it would also stop a fetch that is
  // allowed.
  if (draft.policy().fetch().empty())
    draft.SetVariable("npm_config_yes", "false");
  if (!project.SelectsMembers()) {
    NpmExec(draft, project, project.directory(), project.root()).Expand(words);
    return;
  }
  for (const Package* member : project.Targets()) {
    NpmExec(draft, project, member->directory, member->directory).Expand(words);
  }
}

}  // namespace bailiff::scripts
