// The input is a command line, one word on each line. A word with "$" is
// dynamic.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "planner/scripts/script_expander.h"

namespace bailiff {
namespace {

class FuzzedProject {
 public:
  FuzzedProject()
      : folder_(std::filesystem::temp_directory_path() / "bailiff-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) std::abort();
    std::filesystem::create_directories(folder_ + "/p/a");
    std::ofstream(folder_ + "/package.json")
        << R"({"name":"r","workspaces":["p/*"],"bin":"r.js","scripts":{"a":"x","a:b":"y","prepare":"z"}})";
    std::ofstream(folder_ + "/p/a/package.json")
        << R"({"name":"a","dependencies":{"r":"workspace:*"},"scripts":{"test":"x","pretest":"y"}})";
    std::ofstream(folder_ + "/pnpm-workspace.yaml") << "packages: [p/*]";
    scope_ =
        *Scope::Create(*Policy::Parse("version: 1"), Host::Current(), folder_);
  }
  ~FuzzedProject() { std::filesystem::remove_all(folder_); }

  const Scope& scope() const { return *scope_; }

 private:
  std::string folder_;
  std::shared_ptr<const Scope> scope_;
};

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const bailiff::FuzzedProject project;
  std::vector<bailiff::Argument> words;
  for (absl::string_view word : absl::StrSplit(
           absl::string_view(reinterpret_cast<const char*>(data), size),
           '\n')) {
    words.push_back({word, absl::StrContains(word, '$')});
  }
  if (words.empty()) return 0;
  const bailiff::Expansion expansion =
      bailiff::ScriptExpander(project.scope())
          .Expand({.program = words[0].text,
                   .arguments = std::span(words).subspan(1),
                   .directory = project.scope().files.workspace(),
                   .guarded = size % 2 == 0});
  for (const bailiff::ScriptRun& run : expansion.runs) {
    if (run.text.empty() == run.words.empty() ||
        !bailiff::IsValidUtf8(run.origin))
      std::abort();
  }
  for (const bailiff::ScriptProblem& problem : expansion.problems) {
    if (problem.refusal.message().empty() ||
        !bailiff::IsValidUtf8(problem.refusal.message()))
      std::abort();
  }
  return 0;
}
