// Compares a capture's total with what the kernel charged its tree.
const assert = require('node:assert/strict');
const t = require('.');

/** A script that has a `wait` of its own goes on once `isReady(sampler)`. */
async function watchToEnd(script, options, isReady) {
  const root = t.start(`say ready wait ${script} usage hold`);
  await root.heard('ready');
  const sampler = await t.watching(root, options);
  root.proceed();
  if (isReady) {
    await t.until(() => isReady(sampler));
    root.proceed();
  }
  const [usageMs] = await root.heard('usage');
  const summary = await sampler.stop();
  t.assertNeverFalls(sampler.seen.sample);
  const ownedMs = summary.roles.reduce((sum, role) => sum + role.cpuMs, 0);
  t.assertWithin(0.01, ownedMs + summary.unattributedMs, summary.cpuMs, 'roles and unattributed time');
  return { summary, usageMs, sampler };
}

async function assertBriefChildrenCount(options) {
  const script = 'thread [ repeat 200 [ fork [ burn 5 ] reap ] ] fork [ burn 1000 ] reap join';
  const { summary, usageMs } = await watchToEnd(script, { ...options, cpuBudgetPercent: 100 });
  t.assertWithin(2, summary.cpuMs, usageMs, 'the total');
  assert.ok(summary.userMs + summary.kernelMs > 0.95 * summary.cpuMs, 'the split');
}

module.exports = { assertBriefChildrenCount, watchToEnd };
