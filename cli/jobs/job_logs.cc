#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/job_streams.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kJobLogsFooter[] =
    "The job's stdout goes to stdout and its stderr to stderr, as exact bytes.";

absl::Status CopyToConsole(Jobs& jobs, const v1::ReadOutputRequest& from,
                           bool follow, const std::stop_token& stop) {
  return CopyOutput(jobs, from, follow,
                    from.stream() == v1::STDERR ? PrintToStderr : Print, stop);
}

// Both streams at once. The first failure ends the other.
absl::Status FollowAll(Jobs& jobs,
                       const std::vector<v1::ReadOutputRequest>& streams) {
  std::stop_source failed;
  absl::Status first_failure;
  std::vector<std::thread> readers;
  readers.reserve(streams.size());
  for (const v1::ReadOutputRequest& from : streams) {
    absl::StatusOr<std::thread> reader = StartThread([&] {
      const absl::Status status =
          CopyToConsole(jobs, from, true, failed.get_token());
      if (!status.ok() && failed.request_stop()) first_failure = status;
    });
    if (reader.ok()) {
      readers.push_back(*std::move(reader));
    } else if (failed.request_stop()) {
      first_failure = reader.status();
    }
  }
  for (std::thread& reader : readers) reader.join();
  return first_failure;
}

}  // namespace

absl::StatusOr<int> JobLogsCommand(Flags& flags) {
  JobFlags job(flags, kJobLogsFooter);
  bool follow = false;
  bool text = false;
  std::optional<uint64_t> tail;
  std::vector<v1::Stream> wanted = {v1::STDOUT, v1::STDERR};
  flags.Switch("-f,--follow", "Go on until the job ends", follow);
  flags.Number({"-n,--tail", "N", "Start at the last N lines of each stream"},
               ParseCount, tail);
  flags.Value(
      {"--stream", "NAME", "Only stdout, or only stderr"},
      [&](const std::string& name) {
        wanted.resize(1);
        return v1::Stream_Parse(absl::AsciiStrToUpper(name), wanted.data())
                   ? absl::OkStatus()
                   : absl::InvalidArgumentError("it must be stdout or stderr");
      });
  flags.Switch("--text", "Plain text, without escape sequences", text);
  RETURN_IF_ERROR(flags.Parse());

  std::vector<v1::ReadOutputRequest> streams;
  for (const v1::Stream stream : wanted) {
    auto& from = streams.emplace_back(job.NewRequest<v1::ReadOutputRequest>());
    from.set_stream(stream);
    from.set_text(text);
    if (!tail) continue;
    ASSIGN_OR_RETURN(const uint64_t offset,
                     StartOfLastLines(job.jobs(), job.id(), stream, *tail));
    from.set_offset(offset);
  }
  if (follow) {
    RETURN_IF_ERROR(FollowAll(job.jobs(), streams));
    return 0;
  }
  for (const v1::ReadOutputRequest& from : streams) {
    RETURN_IF_ERROR(CopyToConsole(job.jobs(), from, false, {}));
  }
  return 0;
}

}  // namespace bailiff::cli
