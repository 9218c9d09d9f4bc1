#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/version.h"
#include "cli/manual/pages.h"

namespace bailiff::cli {
namespace {

constexpr char kOpening[] = R"(.SH NAME
bailiff \- run commands that nobody has vetted, under a policy
.SH SYNOPSIS
.B bailiff
.I SUBCOMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Bailiff judges every command in a request before anything starts.
The command then runs in a sandbox, with a scrubbed environment and bounded
output, and each program that it starts is judged again.
.PP
An allowed interpreter or build tool can do whatever the sandbox permits,
which by default includes destroying the workspace.
.SH SUBCOMMANDS
)";

constexpr char kClosing[] = R"(.SH EXIT STATUS
.B run
and
.B job wait
exit with the command's own status, or with one of these.
.TP
.B 124
The time limit was reached.
.TP
.B 125
An error of Bailiff's own, such as a bad policy or flag.
.TP
.B 126
The command was refused.
.TP
.B 127
The program was not found.
.TP
.B 130
The run was cancelled.
.TP
.BI 128+ n
Signal
.I n
ended the command.
.SH FILES
.TP
.I $XDG_STATE_HOME/bailiff
Jobs and their output.
.SH SEE ALSO
The manual in
.I share/doc/bailiff
under the installation's prefix.
)";

// Lines of text, none of which roff can take for a request.
std::string Roff(absl::string_view text) {
  std::string lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    absl::StrAppend(&lines, "\\&",
                    absl::StrReplaceAll(line, {{"\\", "\\e"},
                                               {"-", "\\-"},
                                               {"'", "\\(aq"},
                                               {"`", "\\(ga"},
                                               {"~", "\\(ti"}}),
                    "\n");
  }
  return lines;
}

std::string Verbatim(absl::string_view text) {
  return absl::StrCat(".nf\n", Roff(text), ".fi\n");
}

}  // namespace

std::string ManPage(const Pages& pages) {
  std::string man = absl::StrCat(R"(.TH BAILIFF 1 "" "bailiff )", kVersion,
                                 "\" \"User Commands\"\n", kOpening);
  for (const auto& [name, summary, declared] : pages) {
    absl::StrAppend(
        &man, ".SS ", name, "\n",
        Verbatim(absl::StrCat("bailiff ", name, " ", declared.usage)), ".PP\n",
        Roff(summary + "."));
    for (const auto& [names, placeholder, help] : declared.flags) {
      absl::StrAppend(
          &man, ".TP\n.B ",
          Roff(absl::StrCat(absl::StrReplaceAll(names, {{",", ", "}}),
                            placeholder.empty() ? "" : " ", placeholder)),
          Roff(help));
    }
    if (!declared.footer.empty()) {
      absl::StrAppend(&man, ".PP\n", Verbatim(declared.footer));
    }
  }
  return man + kClosing;
}

}  // namespace bailiff::cli
