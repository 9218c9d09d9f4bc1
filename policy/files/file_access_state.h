#ifndef BAILIFF_POLICY_FILES_FILE_ACCESS_STATE_H_
#define BAILIFF_POLICY_FILES_FILE_ACCESS_STATE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "bailiff/v1/policy.pb.h"
#include "base/file.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/files/file_view.h"
#include "policy/files/git/user_git_config.h"
#include "policy/files/name_rules.h"
#include "policy/files/wish.h"

namespace bailiff {

// What holds for every run, whichever rules it uses. Paths are real.
struct FileAccess::Settings {
  absl::Status Load(const Policy& policy, const Host& host,
                    const std::string& named_workspace);
  void AddPrivateFolders(const Policy& policy, absl::string_view owner_key);
  UserGitConfig ReadUserGitConfig(const Host& host) const;

  // What `read` and `write` ask for.
  absl::StatusOr<std::vector<Wish>> WishesOf(const v1::FileGrants& more) const;
  // The view with `wishes` added.
  absl::StatusOr<FileView> MakeView(const std::vector<Wish>& wishes) const;

  Platform platform;
  std::string workspace;
  FileId workspace_id;
  std::string home;
  std::string state_folder;
  std::string signing_client;
  std::string records_folder;
  std::string persistent_home;
  std::string kept_set;
  std::string enclosing_repository;
  std::string image;
  std::string git_root;
  std::vector<std::string> projects;
  // Where a command of any run may have written.
  std::vector<std::string> untrusted;
  std::vector<PathGrant> candidates;
  // Empty if no rule adds any.
  std::vector<PathGrant> widest_grants;
  std::vector<PathGrant> kept;
  std::vector<PathGrant> caches;
  // As in `Downloads`.
  std::vector<std::pair<std::string, Wish>> until_install;
  std::vector<std::string> sealed;
  std::vector<std::pair<std::string, std::string>> stranded_pythons;
  NameRules names;
  Variables variables;
  Variables mount_variables;
  std::vector<std::string> extra_path;

 private:
  absl::Status AddWishes(PathGrant::Kind kind, absl::string_view text,
                         std::vector<Wish>& wishes) const;
  absl::Status AddWorkspace(const std::string& named, bool read_only);
  absl::Status AddSystem(const Policy& policy, const Host& host);
  absl::Status AddWindowsSystem(const v1::FilePolicy& files, const Host& host);
  void AddToolchains(const Policy& policy, const Host& host);
  void AddInstallCaches(const Policy& policy);
  void AddRepository(const v1::Policy& policy, const Host& host,
                     const std::vector<std::string>& suspect);
  void AddUserGitFiles(const Host& host);
  void AddHomeAsWorkspace();
  void AddPersistentHome(const Host& host);
  void AddOwnFiles(const Policy& policy, const Host& host);
};

struct FileAccess::State {
  std::shared_ptr<const Settings> settings;
  std::vector<Wish> added;
  FileView view;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_FILE_ACCESS_STATE_H_
