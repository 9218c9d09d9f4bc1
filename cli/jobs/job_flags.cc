#include "cli/jobs/job_flags.h"

#include "cli/console/console.h"
#include "services/jobs/options.h"

namespace bailiff::cli {

OwnerFlag::OwnerFlag(Flags& flags) {
  flags.Text({"--owner", "KEY", "Whose jobs (default: the command line's own)"},
             key_);
}

Jobs& OwnerFlag::jobs() {
  if (jobs_ == nullptr) {
    jobs_ = std::make_unique<Jobs>(Jobs::Options{
        .owner_key = key(), .diagnostics = [](const absl::Status& status) {
          Say(status.message());
        }});
  }
  return *jobs_;
}

JobFlags::JobFlags(Flags& flags, const char* footer) : OwnerFlag(flags) {
  flags.Describe("[OPTIONS] ID", footer);
  flags.Positional("ID", "As job start or job list printed it", id_);
}

}  // namespace bailiff::cli
