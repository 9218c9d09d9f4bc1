#include <type_traits>
#include <utility>

#include "base/status_macros.h"
#include "services/files/gate.h"
#include "services/files/listings.h"
#include "services/files/operations.h"
#include "services/files/options.h"
#include "services/files/search/searches.h"

namespace bailiff {
namespace {

using file_ops::Call;
using file_ops::Follow;
using file_ops::Target;
using Use = Target::Use;

constexpr int kMostStatPaths = 1'000;

Target FolderOrWorkspace(const std::string& path) {
  return {path.empty() ? "." : path};
}

}  // namespace

struct Files::State {
  explicit State(Options options)
      : gate(*options.engine, std::move(options.approve)),
        searches(options.engine->scope(), options.owner_key) {}

  // `work` takes the call and the request, and gives the response.
  template <typename Request, typename Work>
  auto Perform(file_ops::Intent intent, const Request& request,
               const std::stop_token& stop, Work work) {
    std::invoke_result_t<Work, const Call&, const Request&> response;
    v1::UndoReport undo;
    absl::Status status =
        gate.Perform(std::move(intent), stop, undo, [&](const Call& call) {
          response = work(call, request);
          return response.status();
        });
    if (!status.ok()) response = std::move(status);
    if constexpr (requires { response->undo(); }) {
      if (response.ok() && undo.ByteSizeLong() > 0) {
        *response->mutable_undo() = std::move(undo);
      }
    }
    return response;
  }

  file_ops::Gate gate;
  file_ops::Listings listings;
  file_ops::Searches searches;
};

Files::Files(Options options)
    : state_(std::make_unique<State>(std::move(options))) {}

Files::~Files() { state_->gate.calls().Close(); }

void Files::CancelAll() { state_->gate.calls().CancelAll(); }

absl::StatusOr<v1::StatResponse> Files::Stat(const v1::StatRequest& request,
                                             std::stop_token stop) {
  if (request.paths().empty() || request.paths_size() > kMostStatPaths) {
    return absl::InvalidArgumentError(
        absl::StrCat("Stat takes from 1 to ", kMostStatPaths, " paths"));
  }
  file_ops::Intent intent{.method = "Stat", .independent = true};
  for (const std::string& path : request.paths()) {
    intent.targets.push_back(
        {path, Use::kRead, Follow{request.follow_symlinks()}});
  }
  return state_->Perform(
      std::move(intent), request, stop, [](const Call& call, const auto&) {
        return absl::StatusOr<v1::StatResponse>(file_ops::StatTargets(call));
      });
}

absl::StatusOr<v1::ListResponse> Files::List(const v1::ListRequest& request,
                                             std::stop_token stop) {
  file_ops::Intent intent{"List"};
  if (request.page_token().empty()) {
    intent.targets.push_back(FolderOrWorkspace(request.path()));
  }
  return state_->Perform(std::move(intent), request, stop,
                         [&](const Call& call, const auto&) {
                           return state_->listings.List(call, request);
                         });
}

absl::StatusOr<v1::ReadFileResponse> Files::ReadFile(
    const v1::ReadFileRequest& request, std::stop_token stop) {
  return state_->Perform({"ReadFile", {{request.path()}}}, request, stop,
                         file_ops::Read);
}

absl::StatusOr<v1::WriteFileResponse> Files::WriteFile(
    const v1::WriteFileRequest& request, std::stop_token stop) {
  return state_->Perform({"WriteFile", {{request.path(), Use::kChange}}},
                         request, stop, file_ops::Write);
}

absl::StatusOr<v1::EditFileResponse> Files::EditFile(
    const v1::EditFileRequest& request, std::stop_token stop) {
  return state_->Perform({"EditFile", {{request.path(), Use::kChange}}},
                         request, stop, file_ops::Edit);
}

absl::StatusOr<v1::ApplyPatchResponse> Files::ApplyPatch(
    const v1::ApplyPatchRequest& request, std::stop_token stop) {
  ASSIGN_OR_RETURN(const auto patch, file_ops::ReadPatch(request.patch()));
  ASSIGN_OR_RETURN(auto targets,
                   file_ops::TargetsOf(patch, request.directory()));
  return state_->Perform({"ApplyPatch", std::move(targets)}, patch, stop,
                         file_ops::Patch);
}

absl::StatusOr<v1::MakeDirectoryResponse> Files::MakeDirectory(
    const v1::MakeDirectoryRequest& request, std::stop_token stop) {
  return state_->Perform({"MakeDirectory", {{request.path(), Use::kChange}}},
                         request, stop, file_ops::MakeFolder);
}

absl::StatusOr<v1::CopyResponse> Files::Copy(const v1::CopyRequest& request,
                                             std::stop_token stop) {
  return state_->Perform(
      {.method = "Copy",
       .targets = {{request.source(), Use::kRead, Follow::kNo},
                   {request.destination(), Use::kChange, Follow::kNo}},
       .recursive = request.recursive(),
       .overwrite = request.overwrite()},
      request, stop, file_ops::Copy);
}

absl::StatusOr<v1::MoveResponse> Files::Move(const v1::MoveRequest& request,
                                             std::stop_token stop) {
  return state_->Perform(
      {.method = "Move",
       .targets = {{request.source(), Use::kRemove, Follow::kNo},
                   {request.destination(), Use::kChange, Follow::kNo}},
       .overwrite = request.overwrite()},
      request, stop, file_ops::Move);
}

absl::StatusOr<v1::DeleteResponse> Files::Delete(
    const v1::DeleteRequest& request, std::stop_token stop) {
  return state_->Perform(
      {.method = "Delete",
       .targets = {{request.path(), Use::kRemove, Follow::kNo}},
       .recursive = request.recursive()},
      request, stop, file_ops::Delete);
}

absl::StatusOr<v1::SearchPage> Files::StartSearch(
    const v1::StartSearchRequest& request, std::stop_token stop) {
  return state_->Perform(
      {"StartSearch", {FolderOrWorkspace(request.path())}}, request, stop,
      [&](const Call& call, const auto&) -> absl::StatusOr<v1::SearchPage> {
        ASSIGN_OR_RETURN(const file_ops::Node top, call.Find(0));
        return state_->searches.Start(call.tree, top, request, call.stop);
      });
}

absl::StatusOr<v1::SearchPage> Files::ReadSearch(
    const v1::ReadSearchRequest& request, std::stop_token stop) {
  return state_->Perform(
      {.method = "ReadSearch", .search_id = request.search_id()}, request, stop,
      [&](const Call& call, const auto&) {
        return state_->searches.Read(call.tree, request, call.stop);
      });
}

absl::StatusOr<v1::CancelSearchResponse> Files::CancelSearch(
    const v1::CancelSearchRequest& request, std::stop_token stop) {
  return state_->Perform(
      {.method = "CancelSearch", .search_id = request.search_id()}, request,
      stop, [&](const Call&, const auto&) {
        return state_->searches.Cancel(request);
      });
}

}  // namespace bailiff
