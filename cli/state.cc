#include "services/state/state.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/subcommands.h"
#include "services/runner/notes.h"

namespace bailiff::cli {
namespace {

using KeptItem = v1::StateReport::Item;

std::string DescribeItem(const KeptItem& item) {
  return EscapeForDisplay(absl::StrFormat(
      "%9s  %s%s%s", FormatBytes(item.bytes()),
      item.kind() == KeptItem::QUARANTINE
          ? "held changes"
          : InWords(KeptItem::Kind_Name(item.kind())),
      item.workspace().empty() ? "" : " of ", item.workspace()));
}

std::string RenderState(const v1::StateReport& report) {
  std::string text;
  uint64_t total = 0;
  for (const KeptItem& item : report.items()) {
    absl::StrAppend(&text, DescribeItem(item), "\n           ",
                    EscapeForDisplay(item.path()), "\n");
    total += item.bytes();
  }
  return absl::StrFormat("%s%9s  in all, in %s\n", text, FormatBytes(total),
                         EscapeForDisplay(report.folder()));
}

// A workspace that is gone can still be named.
absl::StatusOr<std::string> RealWorkspace(const std::string& named) {
  ASSIGN_OR_RETURN(const std::string here, CurrentDirectory());
  ASSIGN_OR_RETURN(const std::string path, PathFromUser(named));
  const std::string absolute = JoinPath(here, path);
  return RealPath(absolute).value_or(CleanPath(absolute));
}

}  // namespace

absl::StatusOr<int> StateShowCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", "`bailiff state` alone does the same.");
  bool json = false;
  flags.Switch("--json", "Print the report as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  const v1::StateReport report =
      ReportState(Host::Current(), RealWorkspace(".").value_or(""));
  RETURN_IF_ERROR(json ? PrintJson(report) : Print(RenderState(report)));
  return 0;
}

absl::StatusOr<int> StateCleanCommand(Flags& flags) {
  flags.Describe("[OPTIONS]",
                 "Removes a workspace's private home, /tmp and /var/tmp, and "
                 "those of\nworkspaces that are gone. Jobs and stages have "
                 "commands of their own.");
  std::string workspace = ".";
  StateCleaning cleaning{.kinds = {KeptItem::PRIVATE_FOLDERS}};
  flags.Text({"--workspace", "DIR", "The workspace (default: this folder)"},
             workspace);
  flags.Switch("--all", "Of every workspace", cleaning.all);
  flags.Repeated({"--also", "WHAT", "Remove persistent-home or held too"},
                 [&](const std::string& what) {
                   const bool held = what == "held" || what == "quarantine";
                   if (!held && what != "persistent-home") {
                     return absl::InvalidArgumentError(
                         "it must be persistent-home or held");
                   }
                   cleaning.kinds.push_back(held ? KeptItem::QUARANTINE
                                                 : KeptItem::PERSISTENT_HOME);
                   return absl::OkStatus();
                 });
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(cleaning.workspace, RealWorkspace(workspace));
  ASSIGN_OR_RETURN(const CleanedState cleaned,
                   CleanState(Host::Current(), cleaning));
  for (const KeptItem& item : cleaned.removed.items()) {
    RETURN_IF_ERROR(Print(absl::StrCat("removed ", DescribeItem(item), "\n")));
  }
  for (const KeptItem& item : cleaned.in_use.items()) {
    Say(absl::StrCat("a run or job is using the private folders of ",
                     item.workspace(), ", so they are left"));
  }
  return cleaned.in_use.items().empty() ? 0 : 1;
}

}  // namespace bailiff::cli
