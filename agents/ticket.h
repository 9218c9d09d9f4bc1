#ifndef BAILIFF_AGENTS_TICKET_H_
#define BAILIFF_AGENTS_TICKET_H_

// The agent's settings let `bailiff run --hooked` start unasked, and in Codex
// outside its own sandbox. So that a model gains nothing by typing such a line
// while the hook is off, each one needs a ticket: a file that only the hook
// writes, named for the line's every word.

#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "bailiff/host.h"
#include "bailiff/runner.h"
#include "bailiff/v1/plan.pb.h"

namespace bailiff::agents {

// The values of --hooked. The agent lets the first pass, and puts the second to
// its user.
inline constexpr char kHookedAllowed[] = "allowed";
inline constexpr char kHookedAsked[] = "asked";

// `words` are those after `bailiff run`. If the line runs at all, the user has
// approved `asked`, which may be null.
absl::Status IssueTicket(const Host& host, std::span<const std::string> words,
                         const v1::Plan* asked);

// The same, but it counts only once `ReleaseTicket` gets the whole `line`.
absl::Status HoldTicket(const Host& host, std::span<const std::string> words,
                        const v1::Plan& asked, absl::string_view line);
absl::Status ReleaseTicket(const Host& host, absl::string_view line);

// A declined prompt leaves its ticket behind. So the hook notes the turn of
// each one that asks, and drops those of every other turn of that conversation.
absl::Status NoteTurnOfTicket(const Host& host,
                              std::span<const std::string> words,
                              absl::string_view conversation,
                              absl::string_view turn);
absl::Status DropOtherTurns(const Host& host, absl::string_view conversation,
                            absl::string_view turn);

// Returns what approves that very plan and nothing else, or null. A ticket with
// an approval serves once.
absl::StatusOr<ApprovalCallback> RedeemTicket(
    const Host& host, std::span<const std::string> words);

// True the first time that it is called with `key`, false the second, and so
// on.
absl::StatusOr<bool> IsFirstTry(const Host& host, absl::string_view key);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_TICKET_H_
