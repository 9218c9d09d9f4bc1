#ifndef BAILIFF_FILES_H_
#define BAILIFF_FILES_H_

// Reads, changes and searches files for the host, under the same policy as the
// runner's commands and with the same private /tmp.
//
//   bailiff::v1::ReadFileRequest read;
//   read.set_path("src/main.cc");
//   auto content = runner.files().ReadFile(read);
//
// proto/bailiff/v1/files.proto and proto/bailiff/v1/search.proto describe each
// operation, and docs/file-operations.md the whole.

#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/files.pb.h"
#include "bailiff/v1/search.pb.h"

namespace bailiff {

// Every method may be called from any thread. Changes are made one at a time. A
// refusal is PermissionDenied, and a failed expectation is Aborted. A token
// cancels the call, and leaves a search that has started alone.
class Files {
 public:
  // A host gets it from `Runner::files`.
  struct Options;
  explicit Files(Options options);
  // Cancels every call, and returns once all have ended. A later runner can
  // finish the searches that were under way.
  ~Files();

  // Cancels the calls under way. Searches go on.
  void CancelAll();

  absl::StatusOr<v1::StatResponse> Stat(const v1::StatRequest& request,
                                        std::stop_token stop = {});
  absl::StatusOr<v1::ListResponse> List(const v1::ListRequest& request,
                                        std::stop_token stop = {});
  absl::StatusOr<v1::ReadFileResponse> ReadFile(
      const v1::ReadFileRequest& request, std::stop_token stop = {});

  absl::StatusOr<v1::WriteFileResponse> WriteFile(
      const v1::WriteFileRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::EditFileResponse> EditFile(
      const v1::EditFileRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::ApplyPatchResponse> ApplyPatch(
      const v1::ApplyPatchRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::MakeDirectoryResponse> MakeDirectory(
      const v1::MakeDirectoryRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::CopyResponse> Copy(const v1::CopyRequest& request,
                                        std::stop_token stop = {});
  absl::StatusOr<v1::MoveResponse> Move(const v1::MoveRequest& request,
                                        std::stop_token stop = {});
  absl::StatusOr<v1::DeleteResponse> Delete(const v1::DeleteRequest& request,
                                            std::stop_token stop = {});

  absl::StatusOr<v1::SearchPage> StartSearch(
      const v1::StartSearchRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::SearchPage> ReadSearch(
      const v1::ReadSearchRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::CancelSearchResponse> CancelSearch(
      const v1::CancelSearchRequest& request, std::stop_token stop = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_FILES_H_
