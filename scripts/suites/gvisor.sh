#!/bin/bash
# Runs the contract suite under gVisor, whose /proc is emulated as WSL 1's is. Arguments go to mocha.
# Needs root, and Debian's runsc.
set -euo pipefail
cd "$(dirname "$0")/../.."
node -e "require('./test/support/programs')"
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT

# What the sandbox writes to files stays inside it, so the counts come out with the report.
status=0
PROCSCOPE_COUNTS= unshare -n runsc --network=none --ignore-cgroups --root="$state" do --cwd "$PWD" \
  "$(command -v node)" node_modules/mocha/bin/mocha.js 'test/contract/*.test.js' "$@" 2>&1 </dev/null |
  tee "$state/log" || status=$?
awk '$2 == "passing" { passed = $1 } $2 == "failing" { failed = $1 } END { print passed + 0, failed + 0 }' \
  "$state/log" >>"${PROCSCOPE_COUNTS:-/dev/null}"
exit "$status"
