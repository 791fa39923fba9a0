# PostgreSQL, and pgbench with 120 clients that read.
use postgresql 18.6

prepare() {
  unset "${!PG@}"
  export PGDATA=$PWD/data PGHOST=127.0.0.1 PGPORT=5432 PGUSER=bench PGDATABASE=postgres
  $as_nobody initdb --no-sync --auth=trust --locale=C --username=bench -c max_connections=150 \
    -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c dynamic_shared_memory_type=mmap
  $as_nobody pg_ctl start
  pgbench --initialize --scale=5
  $as_nobody pg_ctl stop
  cat > work.sh <<'WORK'
postgres &
server=$!
until pg_isready -q; do kill -0 $server; sleep 0.1; done
pgbench -S -c 120 -j 2 -T 10
kill -INT $server
wait $server
WORK
}

run() { watched sh -e work.sh; }
