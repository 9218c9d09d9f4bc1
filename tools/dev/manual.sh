# shellcheck shell=bash
# ./dev manual [PAGE...]. Runs the commands in the README and the tutorials, and checks links and limits.

need_test_tools
build_program
python3 -B tests/manual/check_manual_test.py
python3 -B tests/manual/check_limits.py
python3 -B tests/manual/check_manual.py --bailiff out/bailiff "$@"
