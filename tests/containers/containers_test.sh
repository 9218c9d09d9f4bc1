#!/bin/sh
BAILIFF=cli/bailiff exec python3 -B tests/containers/containers_test.py "$@"
