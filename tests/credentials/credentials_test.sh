#!/bin/sh
BAILIFF=cli/bailiff exec python3 -B tests/credentials/credentials_test.py "$@"
