#!/bin/sh
BAILIFF=cli/bailiff PYTHONPATH=tests/credentials exec python3 -B tests/installs/installs_test.py "$@"
