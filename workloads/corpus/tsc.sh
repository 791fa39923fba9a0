# A project of several copies of our own TypeScript. Only root may be able to read Node and our packages.
as_nobody=

prepare() {
  mkdir lib
  for i in {1..3}; do cp -r "$root/lib" "lib/$i"; done
  rm -r lib/*/page
  cp "$root"/{package,tsconfig}.json .
  ln -s "$root/node_modules" .
}

run() { watched "$node" node_modules/typescript/bin/tsc; }
