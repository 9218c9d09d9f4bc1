"""Compiles a target's files as one, so that the templates they share are instantiated once."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc:defs.bzl", "cc_library")

def _unity(ctx):
    parts = [file for file in ctx.files.srcs if file.extension == "cc"]
    if len(parts) < 2 or not ctx.attr._enabled[BuildSettingInfo].value:
        return [DefaultInfo(files = depset(ctx.files.srcs)), OutputGroupInfo(parts = [])]
    whole = ctx.actions.declare_file(ctx.label.name + ".cc")

    # From the repository's top, which is not the build's when this is a host's dependency.
    top = ctx.label.workspace_root + "/"
    ctx.actions.write(whole, "".join(['#include "%s"\n' % part.path.removeprefix(top) for part in parts]))
    return [
        DefaultInfo(files = depset([whole] + [file for file in ctx.files.srcs if file not in parts])),
        OutputGroupInfo(parts = parts),
    ]

_unity_sources = rule(
    implementation = _unity,
    attrs = {
        "srcs": attr.label_list(allow_files = True),
        "_enabled": attr.label(default = "//tools:unity"),
    },
)

def unity(name, srcs, **kwargs):
    """Makes NAME, for a target's `srcs`, and NAME_parts, for its `deps`."""
    _unity_sources(name = name, srcs = srcs, **kwargs)
    native.filegroup(name = name + "_files", srcs = [name], output_group = "parts", **kwargs)
    cc_library(name = name + "_parts", textual_hdrs = [name + "_files"], **kwargs)
