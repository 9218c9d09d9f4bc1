# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev lint [--fix]

need_build_tools libgmock-dev libgtest-dev clang-format-19 clang-tidy-22 libclang-rt-22-dev git shellcheck
if from_conda buildifier 8.5.1; then
  buildifier=$tools_cache/buildifier-8.5.1/bin/buildifier
else
  from_npm @bazel/buildifier@8.2.1
  buildifier=$npm_bin/buildifier
fi

# These ask to load files that Debian's rules do not have.
buildifier=("$buildifier" "-warnings=-native-cc-common,-native-cc-info,-native-sh-test")

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} == --fix ]]; then
  files '*.cc' '*.h' | xargs clang-format-19 -i
  files '*BUILD' '*WORKSPACE' '*MODULE.bazel' '*.bzl' | xargs "${buildifier[@]}" -lint=fix
  exit
fi

status=0
files '*.cc' '*.h' | xargs clang-format-19 --dry-run --Werror || status=1
files '*BUILD' '*WORKSPACE' '*MODULE.bazel' '*.bzl' | xargs "${buildifier[@]}" -mode=check -lint=warn || status=1
files dev .ci/run '*.sh' | xargs shellcheck --external-sources || status=1

# The Python package has settings of its own, and ./dev package --check.
python_tools ruff=0.16.9 mypy=2.3.0 types-protobuf=7.34.1.20260518
files '*.py' ':!clients/python' |
  xargs "$python_bin/ruff" check -q --no-cache --line-length 120 --select E4,E7,E9,F,B,W --ignore B905 || status=1
files 'runner/*.py' | xargs "$python_bin/mypy" --strict --cache-dir=/dev/null || status=1

# clang-tidy spends most of its time in the libraries' headers, so it reads a package's files
# as one. Programs and fuzz targets each define the same entry point, and get their own name.
mapfile -t generators < <(bazel query 'kind(genrule, //...)')
bazel build --show_result=0 "${generators[@]}"
rm -rf out/lint
mkdir -p out/lint
entry=0
while read -r source; do
  folder=${source%/*}
  while [[ ! -e $folder/BUILD && $folder == */* ]]; do folder=${folder%/*}; done
  entry=$((entry + 1))
  printf '#define main main_%d\n#define LLVMFuzzerTestOneInput fuzz_%d\n#include "%s"\n%s\n' \
    "$entry" "$entry" "$source" $'#undef main\n#undef LLVMFuzzerTestOneInput' >> "out/lint/${folder//\//-}.cc"
done < <(files '*.cc' ':!*_windows.cc' ':!*_windows_test.cc' ':!sandbox/windows' ':!tests/windows')

flags=(-std=c++20 -DNDEBUG -w -fno-caret-diagnostics -iquote . -iquote include -isystem bazel-bin -isystem bazel-bin/proto)
cat tools/prelude/{source,test}.h > out/lint/prelude.h
clang++-22 "${flags[@]}" -fpch-instantiate-templates -x c++-header out/lint/prelude.h -o out/lint/prelude.pch

# The largest first, so that both cores stay busy to the end.
# shellcheck disable=SC2011 # The names are this script's own.
ls -S out/lint/*.cc | xargs -P "$(nproc)" -I '{}' clang-tidy-22 --quiet --header-filter='^\./' '{}' -- \
  "${flags[@]}" -include-pch out/lint/prelude.pch || status=1
exit "$status"
