#!/bin/bash
# Compares the policy reference and the JSON Schema with the protos' comments.
# Under `bazel run`, it writes them.
set -euo pipefail

status=0
for name in policy-reference.md policy.schema.json; do
  fresh=$(tools/reference/generate tools/reference/descriptors.binpb "${name##*.}")
  if [[ -n ${BUILD_WORKSPACE_DIRECTORY:-} ]]; then
    printf '%s\n' "$fresh" > "$BUILD_WORKSPACE_DIRECTORY/docs/$name"
  elif ! diff -u "docs/$name" - <<< "$fresh"; then
    echo "docs/$name is stale. Run: bazel run //tools/reference:reference_test"
    status=1
  fi
done
exit "$status"
