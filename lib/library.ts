// The module behind each function of index.ts. scripts/bundle.js joins them into one file, in which each still runs on
// its first use.
/* eslint-disable @typescript-eslint/no-require-imports */

/** @internal */
export const MODULES = {
  watchSince: (): unknown => require('./sampling/watch'),
  launch: (): unknown => require('./sampling/launch'),
  snapshot: (): unknown => require('./sampling/snapshot'),
  killTree: (): unknown => require('./sampling/kill-tree'),
  capabilities: (): unknown => require('./sampling/capabilities'),
  replay: (): unknown => require('./recording/replay'),
  compare: (): unknown => require('./recording/replay'),
};
