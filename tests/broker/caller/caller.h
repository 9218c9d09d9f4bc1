#ifndef BAILIFF_TESTS_BROKER_CALLER_CALLER_H_
#define BAILIFF_TESTS_BROKER_CALLER_CALLER_H_

// A program that makes file calls in its working folder and prints what came of
// each, so that a run in a sandbox can be compared with one outside.

#include <cstdint>
#include <string>

namespace bailiff::caller {

// "ok", or the name of `errno` if the result is negative.
std::string Said(int64_t result);
void Print(const std::string& what, const std::string& outcome);
std::string OwnLink(int file);
inline bool makes_unix_sockets = true;

// Each in a new folder, which is listed at the end. `watched` chooses names
// that the broker asks the host about, though they have no rule.
void MakeSequences(int first_seed, int count, bool watched);
// Other sequences in the same folders, on whatever earlier rounds have left.
// `names` is "ordinary", "watched", or "unlinked" for no hard links.
void MakeRound(int round, int first_seed, int count, const std::string& names);
// Calls with one thing wrong or rare, which generated ones would seldom meet.
void MakeOddCalls();

void BlockOnFifo();
// Waits on a pipe until the signal comes, or for 5 s.
void TimeOut(const std::string& name);
// Prints how many of `calls` fail with EINTR while the signal keeps coming.
void CallUnderSignal(const std::string& name, bool restart, int calls,
                     int microseconds);

}  // namespace bailiff::caller

#endif  // BAILIFF_TESTS_BROKER_CALLER_CALLER_H_
