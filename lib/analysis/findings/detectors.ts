import type { Finding } from '../../model/types';
import type { DetectorFactory } from './detector';
import { helperOverheads } from './helper-overhead';
import { kernelSpins } from './kernel-spin';
import { orphans } from './orphans';
import { processStorms } from './process-storm';

/** One for each kind of finding. */
export const DETECTORS: Record<Finding['kind'], DetectorFactory> = {
  'kernel-spin': kernelSpins,
  'process-storm': processStorms,
  'helper-overhead': helperOverheads,
  orphans,
};
