#ifndef BAILIFF_SERVICES_FILES_OPERATIONS_H_
#define BAILIFF_SERVICES_FILES_OPERATIONS_H_

// The work of each operation, once the gate has let it through. The call's
// targets are the request's paths, in order.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/files.pb.h"
#include "services/files/call.h"
#include "services/files/text/patch.h"

namespace bailiff::file_ops {

absl::StatusOr<v1::ReadFileResponse> Read(const Call& call,
                                          const v1::ReadFileRequest& request);
absl::StatusOr<v1::WriteFileResponse> Write(
    const Call& call, const v1::WriteFileRequest& request);
absl::StatusOr<v1::EditFileResponse> Edit(const Call& call,
                                          const v1::EditFileRequest& request);
absl::StatusOr<std::vector<Target>> TargetsOf(
    const std::vector<FilePatch>& patch, const std::string& directory);
absl::StatusOr<v1::ApplyPatchResponse> Patch(
    const Call& call, const std::vector<FilePatch>& patch);
absl::StatusOr<v1::MakeDirectoryResponse> MakeFolder(
    const Call& call, const v1::MakeDirectoryRequest& request);
absl::StatusOr<v1::CopyResponse> Copy(const Call& call,
                                      const v1::CopyRequest& request);
absl::StatusOr<v1::MoveResponse> Move(const Call& call,
                                      const v1::MoveRequest& request);
absl::StatusOr<v1::DeleteResponse> Delete(const Call& call,
                                          const v1::DeleteRequest& request);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_OPERATIONS_H_
