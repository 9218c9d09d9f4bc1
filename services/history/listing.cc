#include "services/history/listing.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/checkpoints/file_state.h"

namespace bailiff::checkpoint {
namespace {

v1::StagedFile FileOf(const State& state) {
  v1::StagedFile file;
  file.set_type(state.type());
  file.set_mode(state.mode() & 07777);
  file.set_size(state.size());
  return file;
}

v1::StagedChange::Kind KindOf(const ListedChange& change) {
  if (change.before == nullptr) return v1::StagedChange::ADDED;
  if (change.after == nullptr) return v1::StagedChange::DELETED;
  return change.after->moved() ? v1::StagedChange::MOVED
                               : v1::StagedChange::CHANGED;
}

const State& LatestOf(const ListedChange& change) {
  return change.after != nullptr ? change.after->after()
                                 : change.before->before();
}

}  // namespace

const std::string& ListedChange::path() const {
  return after != nullptr ? after->after_path() : before->before_path();
}

ListedChange ChangeOf(const Item& item) {
  return {item.before_path().empty() ? nullptr : &item,
          item.after_path().empty() ? nullptr : &item};
}

std::vector<ListedChange> ChangesOf(const Record& record) {
  std::vector<ListedChange> all;
  for (const Item& item : record.items()) all.push_back(ChangeOf(item));
  std::ranges::sort(all, [](const ListedChange& a, const ListedChange& b) {
    const int order = a.path().compare(b.path());
    return order != 0 ? order < 0 : a.after == nullptr && b.after != nullptr;
  });
  std::vector<ListedChange> merged;
  for (const ListedChange& one : all) {
    if (!merged.empty() && merged.back().after == nullptr &&
        one.before == nullptr && merged.back().path() == one.path()) {
      merged.back().after = one.after;
    } else {
      merged.push_back(one);
    }
  }
  return merged;
}

v1::StagedChange Describe(const FileAccess& files, const ListedChange& change) {
  v1::StagedChange described;
  described.set_kind(KindOf(change));
  described.set_path(ListedPath(files, change.path()));
  if (change.before != nullptr) {
    *described.mutable_before() = FileOf(change.before->before());
  }
  if (change.after != nullptr) {
    *described.mutable_after() = FileOf(change.after->after());
  }
  if (described.kind() == v1::StagedChange::MOVED) {
    described.set_moved_from(ListedPath(files, change.after->before_path()));
  }
  return described;
}

diff::Sums SumsOf(diff::Summer& summer,
                  const std::vector<ListedChange>& changes) {
  std::vector<diff::Summer::Change> all;
  all.reserve(changes.size());
  for (const ListedChange& change : changes) {
    all.push_back({change.path(), KindOf(change), IsFolder(LatestOf(change)),
                   KindOf(change) == v1::StagedChange::MOVED});
  }
  return summer.SumUp(all);
}

std::vector<std::string> Differ::OtherPlacesOf(const State& state) {
  if (!places_) {
    places_.emplace();
    for (const Sealed& sealed : store_.List()) {
      const std::string folder = store_.PathOf(sealed);
      const Record record = store_.Read(folder).value_or(Record());
      for (const Item& item : record.items()) {
        const auto add = [&](const State& one, std::string place) {
          if (!IsRegular(one) || place.empty()) return;
          places_->emplace(SizeAndTime(one.size(), one.modified_ns()),
                           std::move(place));
        };
        add(item.before(), JoinPath(folder, SlotName(item, Side::kBefore)));
        add(item.after(), JoinPath(folder, SlotName(item, Side::kAfter)));
        if (item.moved()) add(item.after(), item.after_path());
      }
    }
  }
  std::vector<std::string> found;
  const auto [first, last] =
      places_->equal_range({state.size(), state.modified_ns()});
  for (auto one = first; one != last; ++one) found.push_back(one->second);
  return found;
}

diff::Side Differ::SideOf(const Item* item, Side side,
                          const std::string& folder) {
  if (item == nullptr) return "";
  const bool before = side == Side::kBefore;
  const State& state = before ? item->before() : item->after();
  const std::string& path = before ? item->before_path() : item->after_path();
  PathRole role = rules_.RoleAt(path);
  // Once the name is free, nothing but the record says what it held.
  const bool may_be_secret =
      !state.shown() &&
      RoleOf(files_, FoundCovers(), path,
             {HasHead, [](const std::string&) { return false; }})
          .hidden();
  absl::Status hidden = absl::PermissionDeniedError("its name is hidden");
  if (role.hidden()) return hidden;
  // Nothing says which files are hidden there.
  if (!files_.MayBeWritten(path)) {
    return absl::PermissionDeniedError("it is outside the policy's grants");
  }
  if (may_be_secret &&
      !Matches(state, Inspect(path).value_or(State()), path, path)) {
    return hidden;
  }
  if (!state.link_text().empty()) return diff::SideOfSymlink(state.link_text());
  if (!IsRegular(state)) return "";
  if (state.size() > diff::kLargestDiffedFile) return diff::SideTooLarge();
  const auto holds_it = [&](const std::string& place) {
    State now = Inspect(place).value_or(State());
    now.set_mode(state.mode());
    return Matches(state, now, place, path);
  };
  std::string place = JoinPath(folder, SlotName(*item, side));
  if (!StatNoFollow(place).ok()) place = holds_it(path) ? path : "";
  for (const std::string& other :
       place.empty() ? OtherPlacesOf(state) : std::vector<std::string>()) {
    if (holds_it(other)) place = other;
  }
  if (place.empty()) {
    return absl::NotFoundError(before && !item->lost().empty()
                                   ? "its old content was not kept"
                                   : "it has changed since");
  }
  ASSIGN_OR_RETURN(const fs::File file, OpenAnyway(place, fs::Access::kRead));
  Content content;
  ASSIGN_OR_RETURN(content.bytes,
                   ReadToEnd(file.handle(), diff::kLargestDiffedFile));
  // The git folder that made it a config may be gone.
  if (state.guarded()) role.role = Role::kConfig;
  return diff::SideOfFile(
      rules_.WithoutTokens(path, role, content).value_or(content.bytes));
}

std::string Differ::DiffOf(const ListedChange& change,
                           const std::string& folder) {
  if (change.before == change.after && !change.after->rewritten()) return "";
  return diff::MaskedDiff(redactor_,
                          SideOf(change.before, Side::kBefore, folder),
                          SideOf(change.after, Side::kAfter, folder));
}

}  // namespace bailiff::checkpoint
