# Python's prompt on a terminal, where nothing is typed for ten seconds.

prepare() { :; }

answer() {
  until grep -q '>>>' out; do sleep 0.2; done
  sleep 10
  echo 'exit()'
}

run() { script -qec "${WRAP:-} $as_nobody python3 -q" /dev/null < <(answer); }
