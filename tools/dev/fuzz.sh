# shellcheck shell=bash
# ./dev fuzz [SECONDS] [NAME]. Each corpus, and any input that fails, is kept in out/fuzz/NAME.

need_sanitizers
seconds=${1:-5}
mapfile -t targets < <(bazel query "filter('${2:-}_fuzz$', attr(tags, fuzzer, //...))")
((${#targets[@]})) || fail "no fuzz target is named ${2:-}"
bazel build --config=sanitize --show_result=0 "${targets[@]}"

fuzz_one() {
  local seconds=$1 path=${2#//}
  local name=${path##*:}
  name=${name%_fuzz}
  local folder=out/fuzz/$name seeds=()
  mkdir -p "$folder/corpus"
  [[ -d testdata/fuzz/$name ]] && seeds=("testdata/fuzz/$name")
  if "bazel-bin/${path/://}" -max_total_time="$seconds" -seed=1 -timeout=60 -artifact_prefix="$folder/" \
    "$folder/corpus" "${seeds[@]}" > "$folder/log" 2>&1; then
    echo "$name: $(tail -n 1 "$folder/log")"
  else
    tail -n 60 "$folder/log"
    echo "$name: failed"
    return 1
  fi
}
export -f fuzz_one
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -n 1 bash -c 'fuzz_one "$@"' fuzz "$seconds"
