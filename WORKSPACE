workspace(name = "bailiff")

load("//third_party/conda:repository.bzl", "conda_libraries")

# Stand-ins, so that a build needs no network.
[local_repository(
    name = name,
    path = "tools/" + name,
) for name in [
    "bazel_skylib",
    "rules_cc",
    "rules_python",
]]

conda_libraries(name = "conda")

# ./dev package --check links and runs it.
local_repository(
    name = "example",
    path = "examples/bazel",
)
