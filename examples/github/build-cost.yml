# Copy to .github/workflows/, in a project that has procscope among its devDependencies.
# It builds the base of a pull request and then the change, on one runner, as two runners differ in speed.
name: build cost

on: pull_request

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    env:
      PROCSCOPE: ${{ github.workspace }}/change/node_modules/.bin/procscope
    steps:
      - uses: actions/checkout@v4
        with:
          path: change
      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: (cd base && npm ci) && (cd change && npm ci)

      - name: Build the base
        working-directory: base
        run: |
          "$PROCSCOPE" run --output ../base.ndjson.gz -- npm run build

      - name: Build the change, within its limits
        working-directory: change
        run: |
          "$PROCSCOPE" run --output ../change.ndjson.gz --markdown "$GITHUB_STEP_SUMMARY" \
            --limit rssBytes=2GB --limit cpuMs=10m --fail-on limit -- npm run build

      - name: Compare them
        run: |
          "$PROCSCOPE" compare base.ndjson.gz change.ndjson.gz --fail-above 20% --format markdown >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: recordings
          path: '*.ndjson.gz'
