workspace(name = "bailiff")

# Everything comes from the machine, so that a build needs no network.
local_repository(
    name = "rules_cc",
    path = "/usr/share/bazel/rules/cc",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)

local_repository(
    name = "rules_python",
    path = "tools/rules_python",
)
