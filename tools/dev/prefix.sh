# shellcheck shell=bash disable=SC2154 # ./dev has set caller_directory.
# ./dev install PREFIX

[[ $# == 1 && -n $1 && $1 != -* ]] || fail "usage: ./dev install PREFIX, such as ~/.local"
prefix=$(cd "$caller_directory" && realpath -m -- "$1")
{ mkdir -p "$prefix" && [[ -w $prefix ]]; } || fail "cannot write to $prefix"

# shellcheck source=tools/dev/package_tree.sh
source tools/dev/package_tree.sh
if [[ -n $why_conda ]]; then
  # shellcheck source=tools/dev/conda_prefix.sh
  source tools/dev/conda_prefix.sh
  make_conda_tree "$PWD/out/tree"
else
  build_parts //cli:bailiff
  make_tree "$PWD/out/tree" bazel-bin link_for_this_machine
fi
# Each file is made anew: a job's supervisor may be running from the old one.
cp -R --no-dereference --remove-destination "$tree"/* "$prefix"
if ((EUID == 0)) && [[ $prefix == /usr || $prefix == /usr/local ]]; then /sbin/ldconfig; fi
echo "dev: installed bailiff $version in $prefix" >&2
