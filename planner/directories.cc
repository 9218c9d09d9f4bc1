#include "planner/directories.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"

namespace bailiff::planner {
namespace {

// Each one multiplies the work for the commands that follow.
constexpr size_t kMaxDirectories = 16;
constexpr size_t kMaxDirectoryBytes = 4096;

}  // namespace

Directories::Directories(std::string path)
    : entries_(std::make_shared<const std::vector<Entry>>(
          1, Entry{.path = std::move(path)})) {}

Directories::Directories(std::vector<Entry> entries) {
  std::vector<Entry> distinct;
  for (Entry& entry : entries) {
    if (entry.path.size() > kMaxDirectoryBytes) return;
    if (absl::c_linear_search(distinct, entry)) continue;
    if (distinct.size() == kMaxDirectories) return;
    distinct.push_back(std::move(entry));
  }
  entries_ = std::make_shared<const std::vector<Entry>>(std::move(distinct));
}

std::span<const Directories::Entry> Directories::entries() const {
  if (!known()) return {};
  return *entries_;
}

std::vector<std::string> Directories::Paths() const {
  std::vector<std::string> paths;
  for (const Entry& entry : entries()) {
    if (!absl::c_linear_search(paths, entry.path)) paths.push_back(entry.path);
  }
  return paths;
}

Directories Directories::Untaken() const {
  Directories untaken = *this;
  untaken.taken_ = false;
  return untaken;
}

Directories Directories::WithoutPrevious() const {
  if (!known()) return *this;
  std::vector<Entry> entries = *entries_;
  for (Entry& entry : entries) entry.previous.clear();
  return Directories(std::move(entries));
}

Directories Directories::Join(const Directories& other) const {
  if (taken_ != other.taken_) return taken_ ? *this : other;
  if (Covers(other)) return *this;
  Directories joined;
  if (other.known()) {
    std::vector<Entry> both = *entries_;
    both.insert(both.end(), other.entries_->begin(), other.entries_->end());
    joined = Directories(std::move(both));
  }
  joined.taken_ = taken_;
  return joined;
}

bool Directories::Covers(const Directories& other) const {
  if (!known() || entries_ == other.entries_) return true;
  return other.known() &&
         std::ranges::all_of(other.entries(), [&](const Entry& entry) {
           return std::ranges::any_of(*entries_, [&](const Entry& own) {
             return own.path == entry.path &&
                    (own.previous.empty() || own.previous == entry.previous);
           });
         });
}

void Accumulate(std::optional<Directories>& all,
                const std::optional<Directories>& more) {
  if (more) all = all ? all->Join(*more) : *more;
}

}  // namespace bailiff::planner
