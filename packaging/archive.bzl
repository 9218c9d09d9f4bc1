"""Gathers libraries that are built already into one archive."""

# A host's Bazel 9 loads this file, and has no CcInfo: only an implementation may use that name.

_ProgramInfo = provider("What a cc_binary is linked from.", fields = ["deps", "linkopts", "objects"])

def _program_parts(target, ctx):
    return [_ProgramInfo(
        deps = ctx.rule.attr.deps,
        linkopts = ctx.rule.attr.linkopts,
        objects = target[OutputGroupInfo].compilation_outputs.to_list(),
    )]

_parts = aspect(implementation = _program_parts)

def _merged_archive(ctx):
    program = ctx.attr.program[_ProgramInfo] if ctx.attr.program else struct(deps = [], linkopts = [], objects = [])
    inputs = cc_common.merge_cc_infos(
        cc_infos = [dep[CcInfo] for dep in program.deps + ctx.attr.deps],
    ).linking_context.linker_inputs.to_list()
    objects = program.objects + [file for input in inputs for library in input.libraries for file in library.pic_objects]
    archive = ctx.actions.declare_file("lib%s.a" % ctx.label.name)
    ctx.actions.run_shell(
        inputs = objects,
        outputs = [archive],
        # With q, objects that share a name do not replace each other.
        command = 'ar qcsD "$@"',
        arguments = [archive.path] + [file.path for file in objects],
        use_default_shell_env = True,
    )
    needed = {
        flag.removeprefix("-l:lib").removesuffix(".a").removesuffix(".so"): None
        for input in inputs
        for flag in input.user_link_flags
        if flag.startswith("-l:lib")
    }
    libraries = ctx.actions.declare_file(ctx.label.name + ".libraries")
    ctx.actions.write(libraries, " ".join(needed))
    linkopts = ctx.actions.declare_file(ctx.label.name + ".linkopts")
    ctx.actions.write(linkopts, " ".join(program.linkopts))
    return [DefaultInfo(files = depset([archive, libraries, linkopts]))]

merged_archive = rule(
    doc = "Makes libNAME.a, NAME.libraries with the system's libraries that it needs, and NAME.linkopts.",
    implementation = _merged_archive,
    attrs = {
        "deps": attr.label_list(),
        "program": attr.label(doc = "A cc_binary that is to be linked again.", aspects = [_parts]),
    },
)
