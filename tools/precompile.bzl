"""Precompiles a header with the same flags as the files that use it."""

# A host's Bazel 9 loads this file, and has no CcInfo: only an implementation may use that name.

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    compiled = ctx.actions.declare_file(ctx.label.name + ".h.gch")
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [header],
        command = 'cat "$@" > ' + header.path,
        arguments = [file.path for file in ctx.files.srcs],
    )
    libraries = [dep[CcInfo].compilation_context for dep in ctx.attr.deps]
    flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts
    if toolchain.compiler == "clang":
        flags = flags + ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(
            feature_configuration = features,
            action_name = ACTION_NAMES.cpp_compile,
        ),
        arguments = ["-x", "c++-header"] + cc_common.get_memory_inefficient_command_line(
            feature_configuration = features,
            action_name = ACTION_NAMES.cpp_compile,
            variables = cc_common.create_compile_variables(
                cc_toolchain = toolchain,
                feature_configuration = features,
                user_compile_flags = flags,
                system_include_directories = depset(transitive = [it.system_includes for it in libraries]),
                source_file = header.path,
                output_file = compiled.path,
                use_pic = True,
            ),
        ),
        inputs = depset([header], transitive = [toolchain.all_files] + [it.headers for it in libraries]),
        outputs = [compiled],
        use_default_shell_env = True,
        mnemonic = "Precompile",
    )
    return [CcInfo(compilation_context = cc_common.create_compilation_context(
        headers = depset([header, compiled]),
    ))]

precompiled_header = rule(
    implementation = _precompiled_header,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(),
        "srcs": attr.label_list(allow_files = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
