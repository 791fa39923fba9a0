import { Counter, Gauge, type Registry } from 'prom-client';
import type { Sampler } from '../sampling/sampler';
import { type Figures, type MetricsOptions, type RoleFigures, RoleMetrics } from './role-metrics';

export type { MetricsOptions };

type Point = [labels: Record<string, string>, value: number | null];

const perRole =
  (value: (role: RoleFigures) => number | null) =>
  ({ roles }: Figures): Point[] =>
    roles.map((figures) => [{ role: figures.role }, value(figures)]);

const METRICS: { name: string; help: string; labelNames?: string[]; points: (figures: Figures) => Point[] }[] = [
  {
    name: 'procscope_cpu_seconds_total',
    help: 'CPU time. The mode is user, system, or unknown for processes that ended before their split was read.',
    labelNames: ['role', 'parent_role', 'mode'],
    points: ({ roles, briefChildren }) =>
      [...roles, ...briefChildren].flatMap(
        ({ role, parentRole, userSeconds, systemSeconds, unsplitSeconds }): Point[] => {
          const owner = { role, ...(parentRole !== undefined && { parent_role: parentRole }) };
          return [
            [{ ...owner, mode: 'user' }, userSeconds],
            [{ ...owner, mode: 'system' }, systemSeconds],
            [{ ...owner, mode: 'unknown' }, unsplitSeconds],
          ];
        },
      ),
  },
  {
    name: 'procscope_cpu_estimated_seconds_total',
    help: "The part of a role's CPU time that is an estimate.",
    points: perRole((role) => role.estimatedSeconds),
  },
  { name: 'procscope_processes', help: 'Processes that are alive.', points: perRole((role) => role.processes) },
  {
    name: 'procscope_process_starts_total',
    help: 'Processes that were seen, those from before the agent included.',
    points: perRole((role) => role.starts),
  },
  { name: 'procscope_threads', help: 'Threads that are alive.', points: perRole((role) => role.threads) },
  {
    name: 'procscope_resident_memory_bytes',
    help: 'RSS, which counts a shared page once for each process.',
    points: perRole((role) => role.rssBytes),
  },
  {
    name: 'procscope_context_switches_total',
    help: 'Context switches, where the system counts them.',
    points: perRole((role) => role.contextSwitches),
  },
  {
    name: 'procscope_finding_active',
    help: '1 while a finding holds, and 0 afterwards.',
    labelNames: ['kind', 'severity', 'role'],
    points: ({ findings }) => findings.map(({ active, ...labels }) => [labels, active]),
  },
  {
    name: 'procscope_sampling_cpu_seconds_total',
    help: "procscope's own cost of sampling.",
    labelNames: [],
    points: ({ ownSeconds }) => [[{}, ownSeconds]],
  },
];

/** Adds a Sampler's figures, by role, to a prom-client registry. Returns a function that removes them. */
export function registerMetrics(sampler: Sampler, registry: Registry, options: MetricsOptions = {}): () => void {
  const source = new RoleMetrics(sampler, options);
  for (const { name, help, labelNames = ['role'], points } of METRICS) {
    const collect = (): void => {
      metric.reset();
      for (const [labels, value] of points(source.read())) if (value !== null) metric.inc(labels, value);
    };
    const settings = { name, help, labelNames, registers: [registry], collect };
    const metric = name.endsWith('_total') ? new Counter(settings) : new Gauge(settings);
  }
  return () => {
    source.close();
    for (const { name } of METRICS) registry.removeSingleMetric(name);
  };
}
