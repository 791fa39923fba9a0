// Which tests run in the arm64 guest, by parts of their full titles.

/**
 * For CI. Node takes seconds to start there, so these are tests that seldom start another. None has a ceiling on a
 * rate: while the host runs others, the clock of a running thread stands still, and it then catches up at once.
 */
const QUICK = [
  'the binaries',
  'the drop-ins',
  ...['finds', 'keeps', 'follows threads', 'samples', 'counts', 'reads'].map((words) => `following a tree ${words}`),
  'snapshot gives',
  'snapshot lists',
  "launch gives the command's own pid",
  'launch counts all of a command',
  'launch delivers a signal',
  'launch ends',
  'launch rejects',
  'Sampler ends with its tree',
  'Sampler stops at once',
  'a task can be any object',
  'uses the sources that capabilities() lists',
];

const CANNOT_HOLD = [
  // The computing thread reads its own clock, and emulation makes that system call over a fifth of its time.
  'tells a thread that spins in the kernel from one that computes',
  // It allows 290 ms for 80 ms of computing and 30 MB of new pages, which can take 400 ms there.
  'a task has live figures',
];

module.exports = { CANNOT_HOLD, QUICK };
