#include "agents/ticket.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "agents/agent.h"
#include "agents/host_files.h"
#include "base/file.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"

namespace bailiff::agents {
namespace {

// A prompt may stay open over a long weekend.
constexpr int kTicketDays = 7;

// A folder for each day, so that old tickets go without a look at each.
std::string DayName(int days_ago) {
  return absl::FormatTime("%Y-%m-%d", absl::Now() - absl::Hours(24) * days_ago,
                          absl::UTCTimeZone());
}

std::string TicketPath(const Host& host, int days_ago, absl::string_view name) {
  return absl::StrCat(AgentStateFolder(host, "tickets"), "/", DayName(days_ago),
                      "/", name);
}

std::string DigestOfWords(std::span<const std::string> words) {
  std::string all;
  for (const std::string& word : words) {
    absl::StrAppend(&all, word.size(), ":", word);
  }
  return Sha256(all);
}

// It changes if a package script does between the question and the run.
std::string DigestOfPlan(const v1::Plan& plan) {
  std::vector<std::string> facts;
  for (const v1::Step& step : plan.steps()) {
    // A resident may put a `cd` before the text.
    if (step.kind() == v1::Step::SCRIPT ||
        (step.kind() == v1::Step::BUILTIN && step.verdict() == v1::ALLOW))
      continue;
    facts.push_back(step.text());
    facts.push_back(absl::StrCat(step.verdict(), " ", step.rule()));
  }
  return DigestOfWords(facts);
}

void RemoveOldTickets(const Host& host) {
  const std::string folder = AgentStateFolder(host, "tickets");
  const auto days = ListDirectory(folder);
  if (!days.ok()) return;
  for (const DirectoryEntry& day : *days) {
    if (day.name >= DayName(kTicketDays)) break;
    RemoveFile(JoinPath(folder, day.name)).IgnoreError();
  }
}

absl::Status DropTicket(const Host& host, absl::string_view name) {
  for (int days_ago = 0; days_ago <= kTicketDays; ++days_ago) {
    RETURN_IF_ERROR(RemoveFile(TicketPath(host, days_ago, name)));
  }
  return absl::OkStatus();
}

// Of several that try at once, all but one get NotFound.
absl::Status SpendTicket(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string real, FollowLinks(DirName(path)));
  ASSIGN_OR_RETURN(const fs::Directory folder, fs::Directory::Make(real));
  return folder.Remove(std::string(BaseName(path)), FileType::kRegular);
}

}  // namespace

absl::Status IssueTicket(const Host& host, std::span<const std::string> words,
                         const v1::Plan* asked) {
  RemoveOldTickets(host);
  return SaveFile(TicketPath(host, 0, DigestOfWords(words)),
                  asked == nullptr ? "" : DigestOfPlan(*asked));
}

absl::Status HoldTicket(const Host& host, std::span<const std::string> words,
                        const v1::Plan& asked, absl::string_view line) {
  // One that the user declined earlier is still there.
  RETURN_IF_ERROR(DropTicket(host, DigestOfWords(words)));
  return SaveFile(TicketPath(host, 0, "held-" + Sha256(line)),
                  absl::StrCat(DigestOfWords(words), " ", DigestOfPlan(asked)));
}

absl::Status ReleaseTicket(const Host& host, absl::string_view line) {
  for (const int days_ago : {0, 1}) {
    const std::string path = TicketPath(host, days_ago, "held-" + Sha256(line));
    ASSIGN_OR_RETURN(const std::optional<std::string> held, ReadIfThere(path));
    if (!held) continue;
    const std::pair<std::string, std::string> ticket =
        absl::StrSplit(*held, ' ');
    RETURN_IF_ERROR(SaveFile(TicketPath(host, 0, ticket.first), ticket.second));
    return RemoveFile(path);
  }
  return absl::OkStatus();
}

absl::Status NoteTurnOfTicket(const Host& host,
                              std::span<const std::string> words,
                              absl::string_view conversation,
                              absl::string_view turn) {
  return SaveFile(
      JoinPath(TicketPath(host, 0, conversation), DigestOfWords(words)), turn);
}

absl::Status DropOtherTurns(const Host& host, absl::string_view conversation,
                            absl::string_view turn) {
  for (int days_ago = 0; days_ago <= kTicketDays; ++days_ago) {
    const std::string folder = TicketPath(host, days_ago, conversation);
    const auto notes = ListDirectory(folder);
    if (!notes.ok()) continue;
    for (const DirectoryEntry& note : *notes) {
      const std::string path = JoinPath(folder, note.name);
      ASSIGN_OR_RETURN(const auto noted, ReadIfThere(path));
      if (!noted || *noted == turn) continue;
      RETURN_IF_ERROR(DropTicket(host, note.name));
      RETURN_IF_ERROR(RemoveFile(path));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<ApprovalCallback> RedeemTicket(
    const Host& host, std::span<const std::string> words) {
  RETURN_IF_ERROR(CheckHooksWork(host));
  const std::string name = DigestOfWords(words);
  for (int days_ago = 0; days_ago <= kTicketDays; ++days_ago) {
    const std::string path = TicketPath(host, days_ago, name);
    ASSIGN_OR_RETURN(const std::optional<std::string> plan, ReadIfThere(path));
    if (!plan) continue;
    // Either write also shows whether another sandbox is around this program.
    const absl::Status spent =
        plan->empty() ? SaveFile(path, "") : SpendTicket(path);
    if (absl::IsNotFound(spent)) continue;
    if (!spent.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          spent.message(),
          ". Bailiff cannot start inside the agent's own sandbox: send the "
          "command again, to be run outside that"));
    }
    if (plan->empty()) return nullptr;
    return [digest = *plan](const v1::ApprovalRequest& question,
                            const std::stop_token&) {
      return question.has_plan() && DigestOfPlan(question.plan()) == digest;
    };
  }
  if (words.size() > 1 && words[1] == kHookedAsked) {
    return absl::PermissionDeniedError(
        "refused: the command needs the user's approval, and the agent has not "
        "asked for it");
  }
  return absl::PermissionDeniedError(absl::StrCat(
      "the hook has left no ticket for this line in ",
      AgentStateFolder(host, "tickets"),
      ". Send the plain command, without bailiff run. If that fails too, ask "
      "the user to run bailiff doctor"));
}

absl::StatusOr<bool> IsFirstTry(const Host& host, absl::string_view key) {
  const std::string path = TicketPath(host, 0, "tried-" + Sha256(key));
  const bool first = !Stat(path).ok();
  RETURN_IF_ERROR(first ? SaveFile(path, "") : RemoveFile(path));
  return first;
}

}  // namespace bailiff::agents
