#include <array>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/job_streams.h"
#include "cli/subcommands.h"
#include "runner/text/plain_text.h"

namespace bailiff::cli {
namespace {

constexpr char kJobLogsFooter[] =
    R"(The job's stdout goes to stdout and its stderr to stderr, as exact bytes, in the
order in which they came. The lines of --grep all go to stdout.)";

class LogPrinter {
 public:
  LogPrinter(v1::Stream stream, bool text) : stream_(stream), text_(text) {}

  absl::Status operator()(const v1::ReadOutputResponse& chunk) {
    for (const v1::OutputLine& line : chunk.lines()) {
      RETURN_IF_ERROR(Print(absl::StrCat(line.text(), "\n")));
    }
    absl::string_view rest = chunk.data();
    for (const v1::OutputSpan& span : chunk.spans()) {
      RETURN_IF_ERROR(Write(span.stream(), rest.substr(0, span.size())));
      rest.remove_prefix(span.size());
    }
    RETURN_IF_ERROR(Write(stream_, rest));
    if (!chunk.complete()) return absl::OkStatus();
    RETURN_IF_ERROR(Print(strippers_[0].Finish()));
    return PrintToStderr(strippers_[1].Finish());
  }

 private:
  absl::Status Write(v1::Stream stream, absl::string_view bytes) {
    const auto print = stream == v1::STDERR ? PrintToStderr : Print;
    if (!text_) return print(bytes);
    return print(absl::StrReplaceAll(
        strippers_[stream == v1::STDERR ? 1 : 0].Strip(bytes), {{"\r", "\n"}}));
  }

  v1::Stream stream_;
  bool text_;
  std::array<EscapeStripper, 2> strippers_;
};

}  // namespace

absl::StatusOr<int> JobLogsCommand(Flags& flags) {
  JobFlags job(flags, kJobLogsFooter);
  bool follow = false;
  bool text = false;
  std::optional<uint64_t> tail;
  std::optional<uint64_t> context;
  std::string pattern;
  v1::Stream wanted = v1::BOTH;
  flags.Switch("-f,--follow", "Go on until the job ends", follow);
  flags.Number({"-n,--tail", "N", "Start at the last N lines"}, ParseCount,
               tail);
  flags.Value(
      {"--stream", "NAME", "Only stdout, or only stderr"},
      [&](const std::string& name) {
        return v1::Stream_Parse(absl::AsciiStrToUpper(name), &wanted)
                   ? absl::OkStatus()
                   : absl::InvalidArgumentError("it must be stdout or stderr");
      });
  flags.Switch("--text", "Plain text, without escape sequences", text);
  flags.Text({"--grep", "REGEX", "Only the lines that match"}, pattern);
  flags.Number({"--context", "N", "With --grep, N lines around each match"},
               ParseShortNumber, context);
  RETURN_IF_ERROR(flags.Parse());

  auto from = job.NewRequest<v1::ReadOutputRequest>();
  if (tail) from.set_last_lines(*tail);
  from.set_pattern(pattern);
  from.set_context_lines(context.value_or(0));
  const auto copy = [&](v1::Stream stream) {
    from.set_stream(stream);
    return CopyOutput(job.jobs(), from, follow, LogPrinter(stream, text), {});
  };
  ASSIGN_OR_RETURN(const v1::GetJobResponse found,
                   job.jobs().GetJob(job.NewRequest<v1::GetJobRequest>()));
  // With no order on record, one stream follows the other.
  if (wanted == v1::BOTH && !found.job().has_stream_turns()) {
    RETURN_IF_ERROR(copy(v1::STDOUT));
    wanted = v1::STDERR;
  }
  RETURN_IF_ERROR(copy(wanted));
  return 0;
}

}  // namespace bailiff::cli
