#ifndef BAILIFF_BASE_PLATFORM_H_
#define BAILIFF_BASE_PLATFORM_H_

namespace bailiff {

// What a platform can do, and its conventions. Code that plans asks
// `Host::platform`, so that any platform's plans can be tested anywhere.
struct Platform {
  // A sandbox has a tree of its own, with /tmp and the home at their usual
  // places. Without one, commands use the host's paths and can read them all.
  bool has_mounts = false;
  // Each exec can be judged as it happens.
  bool has_exec_guard = false;
  // A sandbox leaves nothing behind if its host simply exits.
  bool cleans_up_at_exit = false;

  // The system is in /usr and /etc, not in a Windows folder and AppData.
  bool has_unix_folders = false;
  // Paths have drives, shares, backslashes and short names.
  bool has_drive_letters = false;
  bool ignores_file_case = false;
  // A file that is read-only or still in use cannot be removed.
  bool locks_files = false;

  // A program is found by PATHEXT, and known without its extension and case.
  bool has_program_extensions = false;
  // A program gets one line in place of argv, and splits it itself.
  bool has_command_lines = false;
  // It has cmd and PowerShell, and package managers run scripts in cmd.
  bool has_cmd = false;
  // The only bash is that of Git for Windows, which has its own root folder.
  bool has_msys_bash = false;

  bool ignores_variable_case = false;
  // Programs need and obey SYSTEMROOT, COMSPEC and their like.
  bool has_system_variables = false;

  const char* path_list_separator = ":";
  const char* program_suffix = "";
  const char* temp_variable = "TMPDIR";
};

inline constexpr Platform kLinuxPlatform = {
    .has_mounts = true,
    .has_exec_guard = true,
    .cleans_up_at_exit = true,
    .has_unix_folders = true,
};

inline constexpr Platform kWindowsPlatform = {
    .has_drive_letters = true,
    .ignores_file_case = true,
    .locks_files = true,
    .has_program_extensions = true,
    .has_command_lines = true,
    .has_cmd = true,
    .has_msys_bash = true,
    .ignores_variable_case = true,
    .has_system_variables = true,
    .path_list_separator = ";",
    .program_suffix = ".exe",
    .temp_variable = "TEMP",
};

// What this program was built for. Each platform's host file defines it.
extern const Platform kThisPlatform;

}  // namespace bailiff

#endif  // BAILIFF_BASE_PLATFORM_H_
