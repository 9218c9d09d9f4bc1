#include "services/runner/probe.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "runner/text/plain_text.h"
#include "services/runner/notes.h"

namespace bailiff {
namespace {

// The rest of the 5 seconds is for ending the run.
constexpr std::chrono::milliseconds kProbeTime(4500);
constexpr size_t kLongestProbedLine = 256;
constexpr size_t kLongestProbedHelp = size_t{64} << 10;
// Escape sequences take room too.
constexpr uint64_t kMostProbedBytes = 4 * kLongestProbedHelp;

v1::ProbeResult Unavailable(absl::string_view why) {
  v1::ProbeResult result;
  result.set_text("unavailable");
  result.set_message(ToValidUtf8(why));
  return result;
}

std::string TextToShow(absl::string_view output, bool help) {
  const std::string plain = absl::StrJoin(PlainLines("", output), "\n");
  absl::string_view text = absl::StripAsciiWhitespace(plain);
  if (help) return std::string(text);
  text = absl::StripAsciiWhitespace(text.substr(0, text.find('\n')));
  std::string line(text);
  std::ranges::replace(line, '\t', ' ');
  return EscapeForDisplay(line);
}

absl::StatusOr<v1::ProbeResult> ProbeUntil(Engine& engine,
                                           const v1::ProbeRequest& probe,
                                           const std::stop_token& stop) {
  v1::RunRequest request;
  *request.mutable_argv() = probe.argv();
  v1::Limits& limits = *request.mutable_limits();
  limits.set_grace_ms(0);
  limits.set_keep_output_bytes(0);
  limits.set_max_output_bytes(
      std::min(kMostProbedBytes,
               engine.scope().policy.settings().limits().max_output_bytes()));
  ASSIGN_OR_RETURN(const PlannedRun run, engine.Plan(request, {}));
  if (const auto refused = engine.Admit(run, "Probe", stop)) {
    return Unavailable(
        engine.RedactorFor(request).Mask(OutcomeInWords(*refused)));
  }
  std::string printed[2];
  const auto keep = [&](v1::Stream stream, absl::string_view bytes) {
    absl::StrAppend(&printed[stream == v1::STDOUT ? 0 : 1], bytes);
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(
      const v1::RunResult ended,
      engine.Execute(run,
                     {.sink = keep, .publish_ports = false, .stop = stop}));
  const bool cut = ended.outcome() == v1::RunResult::OUTPUT_LIMIT;
  if (ended.outcome() != v1::RunResult::EXITED && !(cut && probe.help())) {
    return Unavailable(OutcomeInWords(ended));
  }
  if (!cut && ended.exit_code() != 0) {
    return Unavailable(absl::StrCat("it exited with ", ended.exit_code()));
  }

  std::string text = TextToShow(printed[0], probe.help());
  if (text.empty()) text = TextToShow(printed[1], probe.help());
  if (text.empty()) return Unavailable("it printed nothing");
  const size_t longest = probe.help() ? kLongestProbedHelp : kLongestProbedLine;
  v1::ProbeResult result;
  result.set_available(true);
  result.set_truncated(cut || text.size() > longest);
  text.resize(std::min(text.size(), longest));
  text.resize(text.size() - UnfinishedUtf8Suffix(text));
  result.set_text(std::move(text));
  return result;
}

}  // namespace

absl::StatusOr<v1::ProbeResult> RunProbe(Engine& engine,
                                         const v1::ProbeRequest& request,
                                         const std::stop_token& stop) {
  std::stop_source over;
  const std::stop_callback on_stop(stop, [&] { over.request_stop(); });
  const auto watch_time = [&over] {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, over.get_token(), kProbeTime,
                                           [] { return false; });
    over.request_stop();
  };
  ASSIGN_OR_RETURN(std::thread timer, StartThread(watch_time));
  absl::StatusOr<v1::ProbeResult> result =
      ProbeUntil(engine, request, over.get_token());
  const bool late = !over.request_stop();
  timer.join();
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  if (late && result.ok() && !result->available()) {
    return Unavailable("it gave no answer within 5 seconds");
  }
  return result;
}

}  // namespace bailiff
