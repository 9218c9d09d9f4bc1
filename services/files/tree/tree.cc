#include "services/files/tree/tree.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/resolve.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "policy/files/file_view.h"
#include "policy/windows/paths.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kLongestPath = 4096;
constexpr size_t kMostFolderEntries = 1'000'000;

absl::Status NotAFolder() {
  return absl::FailedPreconditionError("Not a directory");
}

std::string JoinUpToDotDot(std::string path, fs::PendingNames names) {
  for (auto name = names.Next(); name && *name != ".."; name = names.Next()) {
    absl::StrAppend(&path, "/", *name);
  }
  return path;
}

Node OnlyInSandbox(std::string path, FileType type) {
  return {.path = std::move(path),
          .metadata = fs::Metadata{.type = type, .mode = 0755}};
}

// The first sandbox makes such a folder, to mount a grant beneath it.
bool IsWayThroughPrivate(const PathJudge& rules, const std::string& path) {
  return PathJudge::IsPrivate(rules.PlaceOf(path)) &&
         rules.files().view().IsPassage(path);
}

absl::StatusOr<Node> NodeIn(fs::Directory folder, std::string name,
                            std::string path) {
  ASSIGN_OR_RETURN(const auto entry, folder.Inspect(name));
  return Node{.path = std::move(path),
              .folder = std::make_shared<fs::Directory>(std::move(folder)),
              .name = std::move(name),
              .metadata = entry.metadata};
}

absl::StatusOr<Node> OpenGrant(const PathGrant& grant) {
  if (grant.kind == PathGrant::Kind::kSymlink) {
    return OnlyInSandbox(grant.path, FileType::kSymlink);
  }
  const std::string& source = grant.source;
  ASSIGN_OR_RETURN(
      fs::Directory folder,
      fs::Directory::Open(grant.directory ? source
                                          : std::string(DirName(source))));
  ASSIGN_OR_RETURN(Node node,
                   NodeIn(std::move(folder),
                          std::string(grant.directory ? "." : BaseName(source)),
                          grant.path));
  // As in the sandbox, a granted file may have been saved anew since, and a
  // kept folder made anew.
  if (grant.directory
          ? grant.id != FileId() && node.metadata->id != grant.id
          : node.Is(FileType::kSymlink) || node.Is(FileType::kDirectory)) {
    return absl::FailedPreconditionError(absl::StrCat(
        PathForUser(source), " has been replaced since the runner was made"));
  }
  return node;
}

}  // namespace

absl::Status NoSuchFile() {
  return absl::NotFoundError("No such file or directory");
}

absl::Status TooDeep() {
  return absl::ResourceExhaustedError(
      absl::StrCat("more than ", kMostLevels, " folders deep"));
}

absl::StatusOr<std::string> Tree::Absolute(absl::string_view text) const {
  if (text.empty() || text.size() > kLongestPath ||
      absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a path has from 1 to ", kLongestPath, " bytes, none of them NUL"));
  }
  const FileAccess& files = rules_.files();
  std::string path = IsWithin(text, "~")
                         ? absl::StrCat(files.home(), text.substr(1))
                         : JoinPath(files.workspace(), text);
  if (kThisPlatform.has_drive_letters && !IsWithin(text, "~") &&
      !IsWithin(text, "/tmp")) {
    ASSIGN_OR_RETURN(path, windows::ResolvePath(files.workspace(), text));
    if (absl::EndsWith(text, "/") || absl::EndsWith(text, "\\")) path += '/';
  }
  if (rules_.PlaceOf(path).area == FileView::Area::kGrant) return path;
  // Without mounts, commands know the private folders by their paths on the
  // host.
  for (const PathGrant& kept : files.view().layout().kept) {
    if (IsWithin(path, kept.source))
      return kept.path + path.substr(kept.source.size());
  }
  ASSIGN_OR_RETURN(Handle temp, open_temp_());
  const std::string on_host = fs::Directory(std::move(temp)).HostPath();
  return IsWithin(path, on_host) ? "/tmp" + path.substr(on_host.size()) : path;
}

bool Tree::IsMountPoint(const std::string& path) const {
  const FileView::Place here = rules_.PlaceOf(path);
  const FileView::Place above = rules_.PlaceOf(DirName(path));
  return here.area != above.area || here.grant != above.grant;
}

absl::StatusOr<Node> Tree::OpenMount(const std::string& path) const {
  RETURN_IF_ERROR(rules_.CheckVisible(path));
  const FileView::Place place = rules_.PlaceOf(path);
  if (path != "/tmp" || place.area != FileView::Area::kTmp) {
    return place.grant != nullptr ? OpenGrant(*place.grant)
                                  : OnlyInSandbox(path, FileType::kDirectory);
  }
  ASSIGN_OR_RETURN(Handle temp, open_temp_());
  return NodeIn(fs::Directory(std::move(temp)), ".", path);
}

absl::StatusOr<Folder> Tree::Enter(const Node& node) const {
  if (!node.exists()) return NoSuchFile();
  if (!node.Is(FileType::kDirectory)) return NotAFolder();
  Folder folder{node.path, node.folder,
                rules_.files().view().IsPassage(node.path)};
  if (node.folder != nullptr && node.name != ".") {
    ASSIGN_OR_RETURN(auto opened, node.folder->OpenDirectory(node.name));
    folder.directory = std::make_shared<fs::Directory>(std::move(opened));
  }
  return folder;
}

absl::StatusOr<std::vector<fs::ListedEntry>> Tree::List(
    const Folder& folder) const {
  std::vector<fs::ListedEntry> entries;
  if (folder.directory != nullptr) {
    ASSIGN_OR_RETURN(entries, folder.directory->List(kMostFolderEntries));
  }
  const auto add_way_to = [&](absl::string_view mount) {
    if (mount == folder.path || !IsWithin(mount, folder.path)) return;
    const absl::string_view rest = RelativeTo(mount, folder.path);
    std::string name(rest.substr(0, rest.find('/')));
    if (std::ranges::count(entries, name, &fs::ListedEntry::name) == 0) {
      entries.push_back({std::move(name), FileType::kDirectory});
    }
  };
  if (folder.has_mounts) {
    add_way_to("/tmp");
    for (const PathGrant& kept : rules_.files().view().layout().kept) {
      add_way_to(kept.path);
    }
    for (const PathGrant& grant : rules_.files().grants()) {
      add_way_to(grant.path);
    }
  }
  std::ranges::sort(entries, {}, &fs::ListedEntry::name);
  return entries;
}

absl::StatusOr<Node> Tree::Child(const Folder& folder,
                                 const std::string& name) const {
  Node node{.path = JoinPath(folder.path, name),
            .folder = folder.directory,
            .name = name};
  absl::Status found;
  if (folder.directory != nullptr) {
    if (folder.has_mounts && IsWayThroughPrivate(rules_, node.path)) {
      node.folder->MakeDirectory(name, 0755).IgnoreError();
    }
    absl::StatusOr<fs::Directory::Entry> entry = node.folder->Inspect(name);
    found = entry.status();
    if (entry.ok()) {
      // The policy judges the name on the disk, whatever else leads to it.
      if (entry->name != name) node.path = JoinPath(folder.path, entry->name);
      node.name = std::move(entry->name);
      node.metadata = entry->metadata;
    }
  }
  if (folder.has_mounts) {
    if (IsMountPoint(node.path)) return OpenMount(node.path);
    if (!node.Is(FileType::kDirectory) &&
        rules_.files().view().IsPassage(node.path)) {
      return OnlyInSandbox(node.path, FileType::kDirectory);
    }
  }
  if (folder.directory == nullptr) {
    RETURN_IF_ERROR(rules_.CheckVisible(node.path));
    return NoSuchFile();
  }
  // A symlink holds no secret. What it leads to is judged when it is followed.
  if (!node.Is(FileType::kSymlink)) {
    RETURN_IF_ERROR(rules_.CheckEntryVisible(node.path));
  }
  if (!found.ok() && !absl::IsNotFound(found)) return found;
  return node;
}

absl::StatusOr<std::string> Tree::LinkText(const Node& link) const {
  if (link.folder != nullptr) return link.folder->ReadLink(link.name);
  return rules_.PlaceOf(link.path).grant->source;
}

// Holds every folder on the way, so that ".." goes back to the very same one.
class Tree::NodeCursor final : public fs::Cursor {
 public:
  NodeCursor(const Tree& tree, Follow follow) : tree_(tree), follow_(follow) {}

  Node& node() { return node_; }

  absl::StatusOr<std::string> ToStartOf(absl::string_view path) override {
    above_.clear();
    node_ = OnlyInSandbox("/", FileType::kDirectory);
    const std::string& workspace = tree_.rules_.files().workspace();
    if (!IsWithin(path, workspace)) return std::string(path);
    const std::string inside(path.substr(workspace.size()));
    if (!tree_.IsMountPoint(workspace)) return workspace + inside;
    ASSIGN_OR_RETURN(node_, tree_.OpenMount(workspace));
    return inside;
  }

  absl::Status ToParent(fs::PendingNames& rest) override {
    RETURN_IF_ERROR(CheckCanGoOn());
    RETURN_IF_ERROR(tree_.Enter(node_).status());
    if (above_.empty()) {
      const std::string parent(DirName(node_.path));
      ASSIGN_OR_RETURN(const std::string way, ToStartOf(parent));
      rest.Prepend(way);
    } else {
      node_ = std::move(above_.back());
      above_.pop_back();
    }
    return absl::OkStatus();
  }

  Link ToChild(absl::string_view name, const fs::PendingNames& rest) override {
    RETURN_IF_ERROR(CheckCanGoOn());
    if (!node_.exists()) {
      node_.path = JoinPath(node_.path, name);
      node_.missing_parents.push_back(
          std::exchange(node_.name, std::string(name)));
      return std::nullopt;
    }
    ASSIGN_OR_RETURN(const Folder folder, tree_.Enter(node_));
    absl::StatusOr<Node> child = tree_.Child(folder, std::string(name));
    if (folder.directory == nullptr && !child.ok() && !rest.empty()) {
      // So that the refusal says how to allow the whole path.
      RETURN_IF_ERROR(tree_.rules_.CheckVisible(
          JoinUpToDotDot(JoinPath(folder.path, name), rest)));
    }
    RETURN_IF_ERROR(child.status());
    if (child->Is(FileType::kSymlink) &&
        (follow_ == Follow::kYes || !rest.empty())) {
      ASSIGN_OR_RETURN(std::string text, tree_.LinkText(*child));
      return text;
    }
    above_.push_back(std::exchange(node_, *std::move(child)));
    return std::nullopt;
  }

 private:
  absl::Status CheckCanGoOn() const {
    if (above_.size() + node_.missing_parents.size() > kMostLevels) {
      return TooDeep();
    }
    // Nothing lies beneath a file.
    if (node_.exists() && !node_.Is(FileType::kDirectory)) {
      return absl::NotFoundError(NotAFolder().message());
    }
    return absl::OkStatus();
  }

  const Tree& tree_;
  const Follow follow_;
  Node node_ = OnlyInSandbox("/", FileType::kDirectory);
  std::vector<Node> above_;
};

absl::StatusOr<Node> Tree::Resolve(absl::string_view path,
                                   Follow follow) const {
  NodeCursor cursor(*this, follow);
  RETURN_IF_ERROR(fs::Resolve(path, cursor));
  Node node = std::move(cursor.node());
  node.names_a_folder = BaseName(path).empty() || BaseName(path) == ".";
  if (node.names_a_folder && node.exists() && !node.Is(FileType::kDirectory)) {
    return NotAFolder();
  }
  return node;
}

}  // namespace bailiff::file_ops
