name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: npm test
      - run: npm run suite -- plain

  # The other Linux binaries, and those of macOS, that go into the tarball.
  zig:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci --ignore-scripts
      - run: |
          for target in linux-arm64 linux-arm64-musl linux-x64-musl darwin-arm64 darwin-x64; do
            node -e "require('./scripts/binaries/prebuild').buildTarget('$target')"
          done
          # An artifact would lose the launcher's mode.
          tar cf zig.tar .cache/targets/*/binaries
      - uses: actions/upload-artifact@v4
        with:
          name: zig
          path: zig.tar

  arm64:
    needs: zig
    runs-on: ubuntu-24.04-arm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: npm test
      - uses: actions/download-artifact@v4
        with:
          name: zig
      - name: Put the shipped binaries in place of those
        run: tar xf zig.tar && cp .cache/targets/linux-arm64/binaries/* build/Release
      - run: node dist/cli/main.js doctor
      - run: npx mocha "test/contract/*.test.js" "test/targets/*.test.js"

  alpine:
    needs: zig
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: linux-x64-musl }
          - { os: ubuntu-24.04-arm, target: linux-arm64-musl }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: zig
      # GitHub's actions do not run in Alpine on arm64. The privileges are for perf events and namespaces.
      - name: Build from source, then test the shipped binaries
        run: |
          tar xf zig.tar
          docker run --rm --init --privileged -v "$PWD:/src" -w /src node:20-alpine sh -ec '
            apk add --no-cache g++ linux-headers make python3 util-linux
            npm ci
            node dist/cli/main.js doctor
            cp .cache/targets/${{ matrix.target }}/binaries/* build/Release
            npx mocha "test/contract/*.test.js" "test/targets/*.test.js"'

  # The Windows binaries that go into the tarball.
  mingw:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: sudo apt-get update && sudo apt-get install -y g++-mingw-w64-x86-64-posix
      - run: npm ci --ignore-scripts
      - run: node -e "require('./scripts/binaries/windows').buildWindows('mingw')"
      - uses: actions/upload-artifact@v4
        with:
          name: mingw
          path: mingw

  windows:
    needs: mingw
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, windows-2025]
        compiler: [msvc, mingw]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # This builds the package with MSVC. The tests' own program is built by the runner's MinGW.
      - run: npm ci
      - name: Put the shipped binaries in place of those
        if: matrix.compiler == 'mingw'
        uses: actions/download-artifact@v4
        with:
          name: mingw
          path: build/Release
      - run: node dist/cli/main.js doctor
      - run: npm test
      - run: npm run suite -- plain

  wsl:
    strategy:
      fail-fast: false
      matrix:
        version: [1, 2]
    runs-on: windows-2025
    defaults:
      run:
        shell: wsl-bash {0}
    steps:
      - run: git config --global core.autocrlf false
        shell: cmd
      - uses: actions/checkout@v4
      - uses: Vampire/setup-wsl@v7
        with:
          distribution: Debian-13
          wsl-version: ${{ matrix.version }}
          additional-packages: ca-certificates g++ make nodejs npm procps python3
      # Windows' own drives have neither Linux's permissions nor its speed.
      - run: cp -r . ~/procscope && cd ~/procscope && npm ci
      - run: cd ~/procscope && node dist/cli/main.js doctor
      # The Linux suite needs what WSL 1 lacks, such as process events.
      - if: matrix.version == 1
        run: cd ~/procscope && npx mocha "test/contract/*.test.js" "test/unit/*.test.js"
      - if: matrix.version == 2
        run: cd ~/procscope && npm test

  macos:
    needs: zig
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-15-intel]
        compiler: [xcode, zig]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - if: matrix.compiler == 'zig'
        uses: actions/download-artifact@v4
        with:
          name: zig
      - name: Put the shipped binaries in place of Xcode's
        if: matrix.compiler == 'zig'
        run: tar xf zig.tar && install ".cache/targets/darwin-$(node -p process.arch)"/binaries/* build/Release
      - run: node dist/cli/main.js doctor
      - run: npm test
