#include "services/files/listings.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/workspace/unique_name.h"
#include "services/files/tree/paging.h"
#include "services/files/tree/walk.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kLargestListing = 64 << 20;
constexpr size_t kMostKeptListings = 32;
constexpr size_t kMostKeptBytes = 2 * kLargestListing;

v1::FileEntry EntryOrError(const Tree& tree, absl::string_view path,
                           const absl::StatusOr<Node>& node) {
  if (node.ok()) return tree.Describe(*node);
  v1::FileEntry entry;
  entry.set_path(tree.Shown(path));
  *entry.mutable_error() = tree.ErrorAt(path, node.status());
  return entry;
}

}  // namespace

v1::StatResponse StatTargets(const Call& call) {
  v1::StatResponse response;
  for (size_t i = 0; i < call.targets.size(); ++i) {
    *response.add_entries() =
        EntryOrError(*call.tree, call.targets[i].text, call.Find(i));
  }
  return response;
}

absl::Status Listings::Snapshot::Take(const Call& call,
                                      const v1::ListRequest& request) {
  const Tree& tree = *call.tree;
  ASSIGN_OR_RETURN(const Node top, call.Find(0));
  Walk walk(tree);
  RETURN_IF_ERROR(tree.About(top.path, walk.Descend(top, top.path)));
  while (const std::optional<Walk::Step> step = walk.Next()) {
    RETURN_IF_ERROR(call.CheckNotCancelled());
    const absl::StatusOr<Node> node =
        tree.Child(step->folder, step->entry.name);
    v1::FileEntry entry = EntryOrError(tree, step->path, node);
    if (request.recursive() && walk.depth() != request.max_depth() &&
        node.ok() && node->Is(FileType::kDirectory)) {
      const absl::Status entered = walk.Descend(*node, node->path);
      if (!entered.ok()) {
        *entry.mutable_error() = tree.ErrorAt(node->path, entered);
      }
    }
    starts.push_back(bytes.size());
    entry.AppendToString(&bytes);
    if (bytes.size() > kLargestListing) {
      return absl::ResourceExhaustedError(
          "the listing would pass 64 MiB; set max_depth, list a folder further "
          "down, or search by name");
    }
  }
  return absl::OkStatus();
}

v1::ListResponse Listings::Snapshot::Page(size_t first,
                                          uint32_t page_size) const {
  v1::ListResponse page;
  page.set_total_entries(starts.size());
  const size_t last = std::min(starts.size(), first + PageSize(page_size));
  size_t i = first;
  for (; i < last && starts[i] - starts[first] < kMostPageBytes; ++i) {
    const size_t end = i + 1 < starts.size() ? starts[i + 1] : bytes.size();
    page.add_entries()->ParseFromArray(&bytes[starts[i]], end - starts[i]);
  }
  if (i < starts.size()) page.set_next_page_token(absl::StrCat(id, ".", i));
  return page;
}

void Listings::Keep(std::shared_ptr<const Snapshot> snapshot) {
  const std::lock_guard lock(mutex_);
  kept_.push_front(std::move(snapshot));
  size_t count = 0;
  size_t bytes = 0;
  kept_.remove_if([&](const auto& kept) {
    bytes += kept->bytes.size();
    return ++count > kMostKeptListings || bytes > kMostKeptBytes;
  });
}

std::shared_ptr<const Listings::Snapshot> Listings::Recall(
    absl::string_view id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      kept_, [&](const auto& kept) { return kept->id == id; });
  if (found == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found);
  return kept_.front();
}

absl::StatusOr<v1::ListResponse> Listings::List(
    const Call& call, const v1::ListRequest& request) {
  if (request.page_token().empty()) {
    auto snapshot = std::make_shared<Snapshot>();
    RETURN_IF_ERROR(snapshot->Take(call, request));
    snapshot->id = workspace::UniqueName();
    v1::ListResponse page = snapshot->Page(0, request.page_size());
    if (!page.next_page_token().empty()) Keep(std::move(snapshot));
    return page;
  }
  const absl::string_view token = request.page_token();
  const size_t dot = token.rfind('.');
  const std::shared_ptr<const Snapshot> snapshot = Recall(token.substr(0, dot));
  size_t first = 0;
  if (snapshot == nullptr || !absl::SimpleAtoi(token.substr(dot + 1), &first) ||
      first >= snapshot->starts.size()) {
    return absl::NotFoundError(
        "the page token is unknown or has expired; list the folder again");
  }
  return snapshot->Page(first, request.page_size());
}

}  // namespace bailiff::file_ops
