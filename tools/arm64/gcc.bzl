"""Debian's cross compiler for arm64, with the libraries that sysroot.sh has unpacked."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path")

_TOOLS = ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]

# These and the next are what Bazel gives an optimised native build.
_COMPILE = [
    "-O2",
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE=1",
    "-fstack-protector",
    "-fno-omit-frame-pointer",
    "-ffunction-sections",
    "-fdata-sections",
    "-fno-canonical-system-headers",
    # Its notes are about differences from GCC 9.
    "-Wno-psabi",
]

_LINK = ["-Wl,-z,relro,-z,now", "-Wl,--gc-sections", "-l:libstdc++.a", "-lm"]

def _flags(name, actions, flags):
    return feature(
        name = name,
        enabled = True,
        flag_sets = [flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])],
    )

def _gcc_config(ctx):
    sysroot = ctx.var.get("arm64_sysroot") or fail("build for arm64 with ./dev arm64")
    links = [ACTION_NAMES.cpp_link_executable, ACTION_NAMES.cpp_link_dynamic_library]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "arm64",
        target_system_name = "aarch64-linux-gnu",
        target_cpu = "aarch64",
        target_libc = "glibc",
        compiler = "gcc",
        tool_paths = [tool_path(name = name, path = "/usr/bin/aarch64-linux-gnu-" + name) for name in _TOOLS],
        cxx_builtin_include_directories = ["/usr", sysroot],
        features = [
            feature(name = "supports_pic", enabled = True),
            # The C and C++ libraries are the compiler's own. This hides the machine's other headers.
            _flags("arm64_compile", [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile], _COMPILE + ["--sysroot=" + sysroot]),
            _flags("arm64_link", links, ["-L%s/usr/lib/aarch64-linux-gnu" % sysroot] + _LINK),
        ],
    )

gcc_config = rule(implementation = _gcc_config, provides = [CcToolchainConfigInfo])
