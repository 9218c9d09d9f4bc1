#ifndef BAILIFF_SERVICES_RESIDENTS_GUARDED_RESIDENTS_H_
#define BAILIFF_SERVICES_RESIDENTS_GUARDED_RESIDENTS_H_

#include <stop_token>
#include <string>

#include "bailiff/residents.h"
#include "base/threads/call_registry.h"
#include "runner/engine/engine.h"
#include "services/residents/directory.h"

namespace bailiff::residents {

// A runner's residents, behind its guard and its audit log.
class GuardedResidents final : public Residents {
 public:
  GuardedResidents(Engine& engine, CallRegistry& calls,
                   const RunnerOptions& options, Attachments& attachments)
      : engine_(engine),
        calls_(calls),
        approve_(options.approve),
        directory_(jobs::Site::Of(engine.scope(), options.owner_key),
                   options.supervisor_program, &attachments) {}

  absl::StatusOr<v1::ListResidentsResponse> List(
      const v1::ListResidentsRequest& request, std::stop_token stop) override;
  absl::StatusOr<v1::Resident> Stop(const v1::StopResidentRequest& request,
                                    std::stop_token stop) override;
  absl::StatusOr<v1::Resident> Allow(const v1::WidenResidentRequest& request,
                                     std::stop_token stop) override;
  absl::StatusOr<v1::Resident> Ask(const v1::WidenResidentRequest& request,
                                   std::stop_token stop) override;
  absl::StatusOr<v1::PortMapping> Publish(
      const v1::PublishResidentRequest& request, std::stop_token stop) override;

  // All of `Runner::Run`, for a request that names a resident.
  absl::StatusOr<v1::RunResult> Run(const v1::RunRequest& request,
                                    Execution execution);

 private:
  absl::Status Permit(const char* method, const std::stop_token& stop);
  // `approve`, unless it is null, has to agree.
  absl::StatusOr<v1::Resident> Widen(const char* method,
                                     const std::string& name,
                                     const WidenCall& widen,
                                     const ApprovalCallback* approve,
                                     const std::stop_token& stop);
  void AskAboutBlocked(const std::string& name, const ApprovalCallback& approve,
                       const std::stop_token& stop, v1::RunResult& result);

  Engine& engine_;
  CallRegistry& calls_;
  const ApprovalCallback approve_;
  const Directory directory_;
};

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_GUARDED_RESIDENTS_H_
