// Compiles only if today's types take all that those of release 0.1.0 took, and give all that they gave.
import type * as Now from 'procscope';
import type * as Then from './declarations.mjs';

type Fits<Narrow extends Wide, Wide> = [Narrow, Wide];

/** Without the kinds of finding that the release said may be added, and the systems on which it did not run. */
type Known<T> = T extends Now.Finding
  ? Extract<T, { kind: Then.Finding['kind'] }>
  : T extends Now.Platform
    ? Omit<T, 'kind'> & { kind: Exclude<T['kind'], 'macos'> }
    : T extends string
      ? T
      : { [Key in keyof T]: Known<Corrected<T, Key>> };

/** The one type that has changed, as docs/upgrading.md says. The release gave 0 for memory that it had not read. */
type Corrected<T, Key extends keyof T> = [T, Key] extends [Now.Summary, 'peakRssBytes'] ? NonNullable<T[Key]> : T[Key];

export type Names = [
  Fits<keyof Then.LaunchOptions, keyof Now.LaunchOptions>,
  Fits<keyof Then.ReplayOptions, keyof Now.ReplayOptions>,
  Fits<keyof Then.SnapshotOptions, keyof Now.SnapshotOptions>,
  Fits<keyof Then.Thresholds, keyof Now.Thresholds>,
  Fits<keyof Then.WatchOptions, keyof Now.WatchOptions>,
  Fits<keyof Then.WindowOptions, keyof Now.WindowOptions>,
  Fits<keyof Then.Sampler, keyof Now.Sampler>,
  Fits<keyof Then.LaunchedSampler, keyof Now.LaunchedSampler>,
  Fits<keyof Then.SamplerEvents, keyof Now.SamplerEvents>,
  Fits<keyof Then.ProcscopeError, keyof Now.ProcscopeError>,
  Fits<Exclude<keyof typeof Then, 'Sampler' | 'LaunchedSampler'>, keyof typeof Now>,
  Fits<Then.Finding['kind'], Now.Finding['kind']>,
];

export type Taken = [
  Fits<Then.LaunchOptions, Now.LaunchOptions>,
  Fits<Then.ReplayOptions, Now.ReplayOptions>,
  Fits<Then.SnapshotOptions, Now.SnapshotOptions>,
  Fits<Then.WatchOptions, Now.WatchOptions>,
  Fits<Then.WindowOptions, Now.WindowOptions>,
  Fits<Then.ErrorCode, Now.ErrorCode>,
  Fits<Then.RoleRules, Now.RoleRules>,
  Fits<Then.State, Now.State>,
  Fits<Then.Target, Now.Target>,
  Fits<Then.Gap, Now.Gap>,
  Fits<Then.Thresholds, Now.WatchOptions['thresholds']>,
];

export type Given = [
  Fits<Known<Now.Capabilities>, Then.Capabilities>,
  Fits<Known<Now.Comparison>, Then.Comparison>,
  Fits<Known<Now.CpuTime>, Then.CpuTime>,
  Fits<Known<Now.ExitEvent>, Then.ExitEvent>,
  Fits<Known<Now.ExitStatus>, Then.ExitStatus>,
  Fits<Known<Now.Finding>, Then.Finding>,
  Fits<Known<Now.Gap>, Then.Gap>,
  Fits<Known<Now.HelperOverheadFinding>, Then.HelperOverheadFinding>,
  Fits<Known<Now.KernelSpinFinding>, Then.KernelSpinFinding>,
  Fits<Known<Now.MissingTarget>, Then.MissingTarget>,
  Fits<Known<Now.OrphansFinding>, Then.OrphansFinding>,
  Fits<Known<Now.Platform>, Then.Platform>,
  Fits<Known<Now.ProcessCounters>, Then.ProcessCounters>,
  Fits<Known<Now.ProcessEvent>, Then.ProcessEvent>,
  Fits<Known<Now.ProcessIdentity>, Then.ProcessIdentity>,
  Fits<Known<Now.ProcessInfo>, Then.ProcessInfo>,
  Fits<Known<Now.ProcessStormFinding>, Then.ProcessStormFinding>,
  Fits<Known<Now.Role>, Then.Role>,
  Fits<Known<Now.RoleComparison>, Then.RoleComparison>,
  Fits<Known<Now.RoleCost>, Then.RoleCost>,
  Fits<Known<Now.Sample>, Then.Sample>,
  Fits<Known<Now.Snapshot>, Then.Snapshot>,
  Fits<Known<Now.State>, Then.State>,
  Fits<Known<Now.Summary>, Then.Summary>,
  Fits<Known<Now.Syscall>, Then.Syscall>,
  Fits<Known<Now.Thread>, Then.Thread>,
  Fits<Known<Now.ThreadCounters>, Then.ThreadCounters>,
  Fits<Known<Now.ThreadInfo>, Then.ThreadInfo>,
  Fits<Known<Now.Thresholds>, Then.Thresholds>,
  Fits<Known<Omit<Now.SamplerEvents, 'error'>>, Omit<Then.SamplerEvents, 'error'>>,
];
