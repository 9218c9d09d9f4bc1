"""Builds a program without sanitizers, whatever the rest of the build does."""

_without_sanitizers = transition(
    implementation = lambda settings, attr: {"//tools:sanitize": False},
    inputs = [],
    outputs = ["//tools:sanitize"],
)

def _unsanitized(ctx):
    copy = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = copy, target_file = ctx.executable.program, is_executable = True)
    return [DefaultInfo(files = depset([copy]), runfiles = ctx.runfiles([copy]))]

unsanitized = rule(
    implementation = _unsanitized,
    attrs = {"program": attr.label(cfg = _without_sanitizers, executable = True)},
)
