"""Debian's MinGW, with the libraries that libraries.mk has built."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "artifact_name_pattern", "feature", "flag_group", "flag_set", "tool_path")

_TOOLS = {
    "cpp": "cpp-posix",
    "gcc": "g++-posix",
    "gcov": "gcov-posix",
    "ld": "ld",
    "nm": "nm",
    "objdump": "objdump",
    "strip": "strip",
}

_COMPILE = [
    "-DWIN32_LEAN_AND_MEAN",
    "-DNOMINMAX",
    "-DNOGDI",
    "-DUNICODE",
    "-D_UNICODE",
    # Windows 10 version 1809, the first with pseudoconsoles.
    "-D_WIN32_WINNT=0x0A00",
    "-DNTDDI_VERSION=0x0A000006",
    # With libstdc++ 12's own semaphore, destroying a std::stop_callback can wait for ever.
    "-D_GLIBCXX_USE_POSIX_SEMAPHORE=1",
    # GCC collects no garbage below 1 GiB, which saves time.
    "--param=ggc-min-heapsize=1048576",
    "-Wa,-mbig-obj",
    "-pipe",
]

_LINK = [
    "-static",
    "-s",
    "-fno-use-linker-plugin",
    "-Btools/windows",
    "-Wl,--dynamicbase,--high-entropy-va,--nxcompat,--no-insert-timestamp",
    # As on Linux, for which the parsers' limits on depth were chosen.
    "-Wl,--stack,8388608",
]

_SYSTEM_LIBRARIES = ["advapi32", "bcrypt", "dbghelp", "iphlpapi", "ntdll", "ole32", "psapi", "shell32", "user32", "userenv", "uuid", "ws2_32"]

def _flags(name, action, flags):
    return feature(
        name = name,
        enabled = True,
        flag_sets = [flag_set(actions = [action], flag_groups = [flag_group(flags = flags)])],
    )

def _mingw_config(ctx):
    libraries = ctx.var.get("windows_libraries") or fail("build for Windows with ./dev windows")
    link = _LINK + [libraries + "/lib/libraries.a"] + ["-l" + name for name in _SYSTEM_LIBRARIES]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "mingw",
        target_system_name = "x86_64-w64-mingw32",
        target_cpu = "x86_64",
        target_libc = "mingw",
        compiler = "gcc",
        tool_paths = [tool_path(name = name, path = "/usr/bin/x86_64-w64-mingw32-" + tool) for name, tool in _TOOLS.items()] +
                     [tool_path(name = "ar", path = "/usr/bin/llvm-ar-19")],
        cxx_builtin_include_directories = ["/usr", libraries],
        artifact_name_patterns = [artifact_name_pattern(category_name = "executable", prefix = "", extension = ".exe")],
        features = [
            _flags("mingw_compile", ACTION_NAMES.cpp_compile, _COMPILE + ["-isystem", libraries + "/include"]),
            _flags("mingw_link", ACTION_NAMES.cpp_link_executable, link),
        ],
    )

mingw_config = rule(implementation = _mingw_config, provides = [CcToolchainConfigInfo])
