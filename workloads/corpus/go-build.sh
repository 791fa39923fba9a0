# Go's compiler, with a cold cache.
use go-nocgo 1.26.3

prepare() {
  export CGO_ENABLED=0 GOCACHE=$PWD/cache GOPATH=$PWD/go GOPROXY=off GOTOOLCHAIN=local XDG_CONFIG_HOME=$PWD/config
  go telemetry off
  cp "$here/faults/faults.go" main.go
}

run() { watched go build -o program main.go; }
