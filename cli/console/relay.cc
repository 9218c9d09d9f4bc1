#include "cli/console/relay.h"

#include <array>
#include <thread>
#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"
#include "cli/console/console.h"
#include "cli/jobs/job_streams.h"
#include "cli/jobs/terminal.h"
#include "serve/stdio/channel.h"

namespace bailiff::cli {
namespace {

void MatchOwnSize(Jobs& jobs, const std::string& job_id) {
  const std::optional<v1::TerminalSize> size = OwnTerminalSize();
  if (!size) return;
  v1::ResizeTerminalRequest request;
  request.set_job_id(job_id);
  *request.mutable_size() = *size;
  // It fails when the job has ended, which the output shows too.
  jobs.ResizeTerminal(request).IgnoreError();
}

// Returns whether the detach key was typed.
bool ForwardKeys(Jobs& jobs, const RelayOptions& options,
                 serve::Channel& console, const std::stop_token& stop) {
  v1::WriteInputRequest request;
  request.set_job_id(options.job_id);
  std::array<char, 4096> buffer{};
  while (const size_t count = console.Read(buffer)) {
    const absl::string_view keys(buffer.data(), count);
    const size_t detach =
        options.detach_key ? keys.find(*options.detach_key) : keys.npos;
    request.set_data(std::string(keys.substr(0, detach)));
    // The detach key must still work when the job takes no input.
    if (detach != 0) SendInput(jobs, request, stop).IgnoreError();
    if (detach != keys.npos) return true;
  }
  if (options.pass_end_of_input && !stop.stop_requested()) {
    request.clear_data();
    request.set_close(true);
    SendInput(jobs, request, stop).IgnoreError();
  }
  return false;
}

}  // namespace

absl::StatusOr<RelayEnd> RelayTerminal(Jobs& jobs, const RelayOptions& options,
                                       const Signals& signals) {
  ASSIGN_OR_RETURN(const auto console, serve::Channel::Open(kStdin, kStdout));
  std::stop_source over;
  const std::stop_callback on_over(over.get_token(), [&] { console->Break(); });
  const std::stop_callback on_signal(signals.token(),
                                     [&] { over.request_stop(); });

  const RawMode raw;
  signals.OnResize([&] { MatchOwnSize(jobs, options.job_id); });
  MatchOwnSize(jobs, options.job_id);
  RelayOptions for_keys = options;
  if (!raw.active()) for_keys.detach_key.reset();
  bool detached = false;
  absl::StatusOr<std::thread> keys = StartThread([&] {
    detached = ForwardKeys(jobs, for_keys, *console, over.get_token());
    if (detached) over.request_stop();
  });
  if (!keys.ok()) {
    signals.OnResize(nullptr);
    return keys.status();
  }

  v1::ReadOutputRequest from;
  from.set_job_id(options.job_id);
  from.set_offset(options.offset);
  const absl::Status status = CopyOutput(
      jobs, from, true,
      [&](absl::string_view bytes) { return console->Write(bytes); },
      over.get_token());
  over.request_stop();
  keys->join();
  signals.OnResize(nullptr);

  if (status.ok()) return RelayEnd::kJobEnded;
  if (signals.token().stop_requested()) return RelayEnd::kSignalled;
  if (detached) return RelayEnd::kDetached;
  if (absl::IsCancelled(status)) return RelayEnd::kReaderGone;
  return status;
}

}  // namespace bailiff::cli
