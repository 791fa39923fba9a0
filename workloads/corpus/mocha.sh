# A suite that computes, waits, and uses files, a server and children. Only root may be able to read Node and mocha.
as_nobody=

prepare() {
  mkdir test
  for i in {1..60}; do cp "$here/corpus/suite.js" "test/$i.js"; done
}

run() { watched "$node" "$root/node_modules/mocha/bin/mocha.js" --timeout 30s; }
