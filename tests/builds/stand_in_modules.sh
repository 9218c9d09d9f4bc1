# shellcheck shell=bash disable=SC2154 # need_bazel and the caller have set the variables.
# Modules for a host that cannot reach Bazel's registry. Those for Abseil, RE2 and protobuf have
# the real ones' names and labels, and conda-forge's libraries behind them.

# usage: stand_in_module NAME [DEPENDENCY...]
stand_in_module() {
  mkdir -p "$modules/$1"
  touch "$modules/$1/BUILD"
  {
    echo "module(name = '$1')"
    for dependency in "${@:2}"; do echo "bazel_dep(name = '$dependency')"; done
  } > "$modules/$1/MODULE.bazel"
  echo "common --override_module=$1=\"$modules/$1\""
}

# usage: stand_in_target LABEL LIBRARY
stand_in_target() {
  local package=${1%:*} name=${1##*[:/]}
  mkdir -p "$modules/${package#@}"
  echo "alias(name = '$name', actual = '@libraries//:$2', visibility = ['//visibility:public'])" \
    >> "$modules/${package#@}/BUILD"
}

# usage: make_stand_in_modules FOLDER. Prints the lines for a .bazelrc. @libraries has all of conda-forge's.
make_stand_in_modules() {
  local modules=$1 name label
  rm -rf "$modules"
  mkdir -p "$modules"
  cp -R tools/{bazel_skylib,rules_cc} "$(bazel info install_base 2> /dev/null)/platforms" "$modules"
  # All but the first three are what Bazel itself depends on.
  for name in bazel_skylib platforms rules_cc apple_support buildozer rules_{java,license,proto,python} zlib; do
    stand_in_module "$name"
  done
  echo "use_repo(use_extension('//host:extension.bzl', 'host_platform'), 'host_platform')" \
    >> "$modules/platforms/MODULE.bazel"

  stand_in_module libraries bailiff rules_cc
  echo "use_repo_rule('@bailiff//third_party/conda:repository.bzl', 'conda_libraries')(name = 'conda')" \
    >> "$modules/libraries/MODULE.bazel"
  while read -r name; do
    echo "alias(name = '$name', actual = '@conda//:$name', visibility = ['//visibility:public'])"
  done < <(sed -n 's/.*@conda..://p' third_party/conda/bazelrc) > "$modules/libraries/BUILD"

  for name in abseil-cpp protobuf re2; do stand_in_module "$name" libraries; done
  while read -r label; do
    stand_in_target "$label" abseil
  done < <(grep -o '@abseil-cpp[^"]*' third_party/modules/BUILD)
  for label in @protobuf//:{protobuf,protoc} @re2//:re2; do stand_in_target "$label" "${label#*:}"; done
}
