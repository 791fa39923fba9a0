#!/bin/bash
# Runs the tests ten times beside a program that takes a whole core. Arguments go to mocha.
set -eu
while :; do :; done &
trap "kill $!" EXIT
for _ in $(seq 10); do npx mocha --reporter dot "$@"; done
