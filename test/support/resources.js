// What this process holds of the things that a sampler could leak. Linux only.
const fs = require('node:fs');

const read = (file) => fs.readFileSync(`/proc/self/${file}`, 'utf8');

/** A thread that has been joined is still listed for a moment. */
function isExiting(tid) {
  const PF_EXITING = 0x4;
  try {
    return (read(`task/${tid}/stat`).split(') ').at(-1).split(' ')[6] & PF_EXITING) !== 0;
  } catch {
    return true;
  }
}

function held() {
  return {
    descriptors: fs.readdirSync('/proc/self/fd').length,
    threads: fs.readdirSync('/proc/self/task').filter((tid) => !isExiting(tid)).length,
    timers: read('timers').match(/^ID/gm)?.length ?? 0,
    perfRings: read('maps').match(/perf_event/g)?.length ?? 0,
    signals: read('status').match(/^(Sig(Pnd|Blk|Ign|Cgt)|ShdPnd).*/gm),
  };
}

/** Needs --expose-gc. */
async function settledRssMb() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc();
    // Native finalizers run on a later turn.
    await new Promise(setImmediate);
  }
  return process.memoryUsage.rss() / 1e6;
}

const readCalls = () => Number(/syscr: (\d+)/.exec(read('io'))[1]);

module.exports = { held, readCalls, settledRssMb };
