# Thousands of files are packed with gzip, extracted and compared.

prepare() {
  cp -r "$root/node_modules/." packages
  mkdir copy
  printf '%s\n' 'tar czf packages.tgz packages' 'tar xpzf packages.tgz -C copy' 'tar dzf packages.tgz -C copy' > work.sh
}

run() { watched sh -e work.sh; }
