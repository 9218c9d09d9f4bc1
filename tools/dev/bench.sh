# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# ./dev bench [run [ROW...] | files [ROW...] | net | jobs [COUNT] | search [FILES] | installs [ROUNDS]]

need_test_tools bubblewrap firejail ripgrep socat time
build_program

bench_run() {
  from_npm @anthropic-ai/sandbox-runtime@0.0.78
  local peers=$npm_bin
  from_npm @openai/codex@0.177.4
  PATH=$peers:$npm_bin:$PATH bazel-bin/bench/run/run_bench "$PWD/out/bailiff" "$@"
}
bench_files() { bazel-bin/bench/files/files_bench "$PWD/out/bailiff" "$@"; }
bench_net() { bazel-bin/bench/net/net_bench "$@"; }
bench_search() { bazel-bin/bench/search/search_bench "$@"; }
bench_jobs() { bazel-bin/bench/jobs/jobs_bench "${1:-500}" "$PWD/out/bailiff"; }
bench_installs() {
  PYTHONPATH=tests/credentials:tests/installs python3 -B bench/installs/installs_bench.py "$PWD/out/bailiff" "$@"
}

for name in ${1:-run files net jobs search installs}; do
  [[ ! -f bench/$name/BUILD ]] || bazel build --show_result=0 "//bench/$name:all"
  "bench_$name" "${@:2}"
done
