#!/bin/bash
# The faults of faults.cc, as they are made in the shell.
# usage: faults.sh NAME [SECONDS]

now() { now_us=${EPOCHREALTIME/[.,]/}; }
running() { now && ((now_us < deadline_us)); }
left() { now && printf '%de-6' $((now_us < deadline_us ? deadline_us - now_us : 1)); }
rest() { sleep "$(left)"; }
text() { head -c "$1" /dev/zero | tr '\0' x; }

# compute MICROSECONDS
compute() {
  now
  local end=$((now_us + $1)) sum=0
  while now && ((now_us < end)); do sum=$(((sum * 31 + 7) % 1000003)); done
}

# Polls for input that never comes, and does not wait.
runtime_spin() {
  exec 3<> <(:)
  while running; do read -r -t 0 -u 3 && break; done
}

# Services start with SIGPIPE ignored.
broken_pipe() {
  trap '' PIPE
  while running; do echo result || echo 'cannot write, trying again' >&2; done 2>&1 | head -n 1 > /dev/null
}

stat_polling() {
  local folder file
  folder=$(mktemp -d)
  touch "$folder"/{1..3000}.c "$folder/built"
  while running; do
    for file in "$folder"/*.c; do [ "$file" -nt "$folder/built" ] && touch "$folder/built"; done
    sleep 0.1
  done
  rm -r "$folder"
}

user_loop() { compute $((deadline_us - now_us)); }

crash() {
  sleep 0.08
  kill -SEGV $$
}

crashes() { for _ in {1..40}; do bash "$0" crash; done 2> /dev/null; }

fail() {
  compute 100000
  exit 1
}

restarts() { while running; do bash "$0" fail; done; }

# An entry point that starts helpers, then becomes a program that knows nothing of them.
zombies() {
  for _ in {1..300}; do sleep 1 & done
  exec sleep "$(left)"
}

leak_memory() {
  local history=()
  while running; do
    history+=("$(text 2M)")
    sleep 0.1
  done
}

leak_files() {
  local log
  while running; do
    exec {log}> /dev/null
    echo request >&"$log"
    sleep 0.03
  done
}

# Holds a lock, and calls something that takes it too.
deadlock() {
  compute 500000
  exec 3< "$(mktemp)"
  rm "$(readlink /dev/fd/3)"
  flock 3
  flock --timeout "$(awk "BEGIN { printf \"%f\", $(left) }")" /dev/fd/3 true
}

# Each subshell has its parent's variables.
shared_memory() {
  local table
  table=$(text 100M)
  for _ in {1..20}; do { rest; true; } & done
  wait
}

memory_spike() {
  local whole
  sleep 2
  whole=$(text 40M)
  unset whole
  rest
}

hog() {
  for i in {1..20}; do
    printf -v "block$i" '%20971520s' ''
    sleep 0.05
  done
}

memory_hog() { bash "$0" hog; }

nested_storm() {
  for _ in {1..120}; do timeout 9 sleep 4 & done
  wait
}

healthy_sender() { while running; do printf '%1200s\n' packet; done | wc -c > /dev/null; }

serve() { while read -r _; do compute 300; done; }

healthy_pool() {
  local workers=() worker
  for _ in {1..120}; do
    exec {worker}> >(serve)
    workers+=("$worker")
  done
  while running; do
    for worker in "${workers[@]}"; do echo request >&"$worker"; done
    sleep 0.05
  done
  for worker in "${workers[@]}"; do exec {worker}>&-; done
  wait
}

case ${1:-} in
  runtime_spin | broken_pipe | stat_polling | user_loop | crashes | restarts | zombies | leak_memory | leak_files) ;;
  deadlock | shared_memory | memory_spike | memory_hog | nested_storm | healthy_sender | healthy_pool) ;;
  crash | fail | hog) ;;
  *) echo 'usage: faults.sh NAME [SECONDS]' >&2 && exit 2 ;;
esac
ulimit -c 0
printf -v length_us '%.0f' "${2:-12}e6"
now
deadline_us=$((now_us + length_us))
"$1"
exit 0
