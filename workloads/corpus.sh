#!/bin/bash
# Healthy real programs, offline, each busy for about ten seconds on two cores. The status is 0 if the program did well.
# usage (as root): corpus.sh NAME, one of the files in corpus/ without its .sh, or
#   terraform, terraform-prompt, nomad-1.7.7, nomad-1.9.7 (which take what terraform.sh and nomad.sh take)
# WRAP: a command to put before the program, after its set-up.  LOG: a file for the program's output.
# It runs with only loopback, in a PID namespace that ends after LIMIT (120) seconds.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
root=$(dirname "$here")
export LIMIT=${LIMIT:-120}

case ${1:-} in
  terraform) exec bash "$here/terraform.sh" 0.12.31 350 ;;
  terraform-prompt)
    { bash "$here/terraform.sh" 0.12.31 3 prompt 10 || [ $? = 1 ]; } | grep 'Apply cancelled'
    exit
    ;;
  nomad-1.7.7 | nomad-1.9.7) exec bash "$here/nomad.sh" "${1#nomad-}" 20 10 ;;
esac
[ -f "$here/corpus/${1:-}.sh" ] || { sed -n 2,6p "$0"; exit 2; }

# Each file names its tools with `use`, and defines `prepare`, and `run`, which calls `watched`.
use() { PATH=$(tool "$1" "$2")/${3:-bin}:$PATH; }
watched() { ${WRAP:-} $as_nobody "$@"; }

finish() {
  local status=$?
  [ -z "${LOG:-}" ] || cp "$SCRATCH/out" "$LOG"
  [ $status = 0 ] || tail -n 40 "$SCRATCH/out" >&3
}

# The system's own compilers and Python, and no version manager's scripts.
node=$(command -v node)
PATH=/usr/bin:$PATH
. "$here/isolate.sh"
. "$here/corpus/$1.sh"
isolate "$@"

exec 3>&2 < /dev/null > out 2>&1
trap finish EXIT
prepare
chown -R 65534:65534 .
run
