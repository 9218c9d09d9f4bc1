#include "policy/windows/npm_shim.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace bailiff::windows {
namespace {

// The forms are as Tidy leaves them.

// What npm writes for a package's program, on either side of the script.
constexpr absl::string_view kBeforeScript =
    R"(@echo off|goto start|:find_dp0|set dp0=%~dp0|exit /b|:start|setlocal|)"
    R"(call :find_dp0|if exist "%dp0%\node.exe" (|set "_prog=%dp0%\node.exe"|)"
    R"() else (|set "_prog=node"|set pathext=%pathext:;.js;=;%|)|)"
    R"(endlocal & goto #_undefined_# 2>nul || title %comspec% & )"
    R"("%_prog%" "%dp0%\)";
constexpr absl::string_view kAfterScript = R"(" %*)";

// npm.cmd and npx.cmd, with <npm> for either name. They end by looking for a
// newer npm in the global folder, in a way that depends on the release.
constexpr absl::string_view kOwnStart =
    R"(:: created by npm, please don't edit manually.|@echo off|setlocal|)"
    R"(set "node_exe=%~dp0\node.exe"|if not exist "%node_exe%" (|)"
    R"(set "node_exe=node"|)|)";
constexpr absl::string_view kOwnEnd =
    R"(set "npm_prefix_<npm>_cli_js=%%f\node_modules\npm\bin\<npm>-cli.js"|)|)"
    R"(if exist "%npm_prefix_<npm>_cli_js%" (|)"
    R"(set "<npm>_cli_js=%npm_prefix_<npm>_cli_js%"|)|)"
    R"("%node_exe%" "%<npm>_cli_js%" %*)";

// The lines that are not empty, with single spaces, joined by "|".
std::string Tidy(absl::string_view content) {
  std::vector<std::string> lines = absl::StrSplit(
      absl::StripPrefix(content, "\xEF\xBB\xBF"), '\n', absl::SkipWhitespace());
  for (std::string& line : lines) absl::RemoveExtraAsciiWhitespace(&line);
  return absl::StrJoin(lines, "|");
}

}  // namespace

std::optional<std::string> ScriptOfShim(absl::string_view content) {
  if (content.size() > kMaxShimBytes) return std::nullopt;
  const std::string text = Tidy(content);
  if (absl::StartsWithIgnoreCase(text, kBeforeScript)) {
    absl::string_view script =
        absl::string_view(text).substr(kBeforeScript.size());
    const bool plain =
        absl::ConsumeSuffix(&script, kAfterScript) && !script.empty() &&
        script.find_first_of("\"%|") == absl::string_view::npos &&
        absl::StrContains(content, script);
    return plain ? std::optional(std::string(script)) : std::nullopt;
  }
  if (!absl::StartsWithIgnoreCase(text, kOwnStart)) return std::nullopt;
  for (const absl::string_view name : {"npm", "npx"}) {
    if (absl::EndsWithIgnoreCase(
            text, absl::StrReplaceAll(kOwnEnd, {{"<npm>", name}}))) {
      return absl::StrCat(R"(node_modules\npm\bin\)", name, "-cli.js");
    }
  }
  return std::nullopt;
}

}  // namespace bailiff::windows
