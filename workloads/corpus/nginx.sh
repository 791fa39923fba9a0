# nginx with two workers, and wrk with 64 connections.
use nginx 1.31.1 sbin
use wrk 4.2.0

prepare() {
  mkdir site
  seq 1000 > site/index.html
  cat > nginx.conf <<CONF
daemon off;
worker_processes 2;
pid nginx.pid;
error_log stderr;
events {}
http {
  access_log access.log;
  $(printf '%s_temp_path temp; ' client_body proxy fastcgi uwsgi scgi)
  server {
    listen 127.0.0.1:8080;
    root site;
  }
}
CONF
  cat > work.sh <<'WORK'
nginx -p "$PWD" -c nginx.conf -e stderr &
server=$!
until [ -s nginx.pid ]; do kill -0 $server; sleep 0.1; done
wrk -t 2 -c 64 -d 10s http://127.0.0.1:8080/
kill -QUIT $server
wait $server
WORK
}

run() {
  watched sh -e work.sh
  # wrk's status says nothing of the answers.
  [ -s access.log ] && ! grep -q Non-2xx out
}
