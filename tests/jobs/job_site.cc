#include "tests/jobs/job_site.h"

#include <sys/socket.h>

#include <utility>

#include "absl/strings/match.h"
#include "base/file.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/options.h"

namespace bailiff {
namespace {

template <typename T>
T Expected(absl::StatusOr<T> result) {
  EXPECT_OK(result);
  return result.ok() ? *std::move(result) : T();
}

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Milliseconds(kAmpleMs);
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return true;
}

bool IsAlive(int64_t pid) {
  const auto stat = ReadFile(absl::StrCat("/proc/", pid, "/stat"), 4096);
  return stat.ok() && !absl::StrContains(*stat, ") Z ");
}

JobHost::JobHost(const Scratch& scratch, const std::string& policy,
                 Jobs::Options options, GuardCallback guard) {
  engine_ = Engine::Create(
                Scope::Create(Policy::Parse("version: 1 " + policy).value(),
                              scratch.MakeHost(), scratch / "ws")
                    .value(),
                {.approve = options.approve, .guard = std::move(guard)})
                .value();
  options.engine = engine_.get();
  if (options.supervisor_program.empty()) {
    options.supervisor_program = DataPath("tests/jobs/job_host");
  }
  jobs_ = std::make_unique<Jobs>(std::move(options));
}

absl::StatusOr<v1::StartJobResponse> JobHost::TryStart(
    const std::string& command, const std::string& more) {
  v1::StartJobRequest request = TextProto(more);
  request.mutable_run()->set_command(command);
  return jobs_->StartJob(request);
}

std::string JobHost::Start(const std::string& command,
                           const std::string& more) {
  const v1::StartJobResponse response = Expected(TryStart(command, more));
  EXPECT_NE(response.job().pid(), 0) << response.DebugString();
  return response.job().id();
}

v1::Job JobHost::Get(const std::string& id) {
  return Expected(jobs_->GetJob(About(id))).job();
}

v1::Job JobHost::Wait(const std::string& id) {
  const v1::WaitJobResponse response = Expected(
      jobs_->WaitJob(About(id, absl::StrCat("timeout_ms: ", kAmpleMs))));
  EXPECT_FALSE(response.timed_out()) << response.DebugString();
  return response.job();
}

v1::Job JobHost::Stop(const std::string& id) {
  return Expected(jobs_->StopJob(About(id))).job();
}

v1::ListJobsResponse JobHost::List(const std::string& request) {
  return Expected(jobs_->ListJobs(TextProto(request)));
}

void JobHost::Type(const std::string& id, const std::string& bytes) {
  v1::WriteInputRequest request = About(id);
  request.set_data(bytes);
  EXPECT_OK(jobs_->WriteInput(request));
}

std::string JobHost::Output(const std::string& id, v1::Stream stream) {
  Wait(id);
  v1::ReadOutputRequest request = About(id);
  request.set_stream(stream);
  std::string bytes;
  while (true) {
    request.set_offset(bytes.size());
    const v1::ReadOutputResponse chunk = Expected(jobs_->ReadOutput(request));
    if (chunk.data().empty()) return bytes;
    bytes += chunk.data();
  }
}

testing::AssertionResult JobHost::Shows(const std::string& id,
                                        const std::string& text) {
  v1::ReadOutputRequest request = About(id, "text: true");
  request.set_wait_ms(kAmpleMs);
  std::string shown;
  while (!absl::StrContains(shown, text)) {
    const v1::ReadOutputResponse chunk = Expected(jobs_->ReadOutput(request));
    if (chunk.data().empty()) {
      return testing::AssertionFailure() << "no " << text << " in: " << shown;
    }
    shown += chunk.text();
    request.set_offset(chunk.next_offset());
  }
  return testing::AssertionSuccess();
}

void JobSite::TearDown() {
  const auto folders = ListDirectory(JobsDirectory() + "/output");
  if (!folders.ok()) return;
  for (const DirectoryEntry& folder : *folders) KillSupervisor(folder.name);
}

std::string JobSite::JobsDirectory() const {
  return scratch_.MakeHost().StateDirectory() + "/jobs";
}

int64_t JobSite::SupervisorOf(const std::string& id) const {
  const auto channel =
      jobs::Channel::Connect(jobs::JobFolder(JobsDirectory(), id).socket())
          .value();
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(channel.native(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

void JobSite::KillSupervisor(const std::string& id) const {
  const absl::Status killed = jobs::ChannelListener::Kill(
      jobs::JobFolder(JobsDirectory(), id).socket(), absl::InfiniteFuture());
  EXPECT_TRUE(killed.ok() || absl::IsNotFound(killed)) << killed;
}

}  // namespace bailiff
