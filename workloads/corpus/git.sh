# Thousands of files are added, committed, packed and cloned.

prepare() {
  git config --global user.name Example
  git config --global user.email example@example.invalid
  # Or the commit starts a gc of its own, in the background.
  git config --global gc.auto 0
  git init -q project
  cp -r "$root/node_modules/." project/packages
  cat > work.sh <<'WORK'
cd project
git add --force .
git commit -q -m 'Add the packages'
git gc -q
git status
git clone -q . ../copy
git -C ../copy status
WORK
}

run() { watched sh -e work.sh; }
