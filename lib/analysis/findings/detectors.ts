import type { Finding } from '../../model/types';
import { busyLoops } from './busy-loop';
import { starvation } from './cpu-starved';
import { crashes } from './crash';
import type { DetectorFactory } from './detector';
import { growths } from './growth';
import { helperOverheads } from './helper-overhead';
import { kernelSpins } from './kernel-spin';
import { limits } from './limit';
import { orphans } from './orphans';
import { outOfMemory } from './out-of-memory';
import { processChurn } from './process-churn';
import { processStorms } from './process-storm';
import { stalls } from './stall';
import { zombies } from './zombies';

/** One for each kind of finding. They see each window in this order. */
export const DETECTORS: Record<Finding['kind'], DetectorFactory> = {
  'kernel-spin': kernelSpins,
  'busy-loop': busyLoops,
  'process-storm': processStorms,
  'process-churn': processChurn,
  'helper-overhead': helperOverheads,
  crash: crashes,
  'out-of-memory': outOfMemory,
  zombies,
  growth: growths,
  'cpu-starved': starvation,
  stall: stalls,
  orphans,
  limit: limits,
};
