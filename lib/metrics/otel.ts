import type { BatchObservableResult, Meter } from '@opentelemetry/api';
import { BOOLEAN, checkRules } from '../model/checks';
import type { Sampler } from '../sampling/sampler';
import { METRICS_RULES, type MetricsOptions, RoleMetrics } from './role-metrics';

export type { MetricsOptions };

/** Options of the OpenTelemetry exporter. */
export interface OtelOptions extends MetricsOptions {
  /** Put `procscope.` before the `process.*` names, which by convention describe one process and not a role. Default: false. */
  namespaced?: boolean;
}

/** Reports a Sampler's figures through your Meter, with a `procscope.role` attribute. Returns a function that ends it. */
export function registerMetrics(sampler: Sampler, meter: Meter, options: OtelOptions = {}): () => void {
  const { namespaced, ...shared } = checkRules(options, { ...METRICS_RULES, namespaced: BOOLEAN });
  const prefix = namespaced ? 'procscope.' : '';
  const source = new RoleMetrics(sampler, shared);
  const instruments = {
    cpu: meter.createObservableCounter(`${prefix}process.cpu.time`, { unit: 's', description: 'CPU time, by mode.' }),
    memory: meter.createObservableUpDownCounter(`${prefix}process.memory.usage`, {
      unit: 'By',
      description: 'Resident memory.',
    }),
    threads: meter.createObservableUpDownCounter(`${prefix}process.thread.count`, {
      unit: '{thread}',
      description: 'Live threads.',
    }),
    unsplit: meter.createObservableCounter('procscope.cpu.unsplit_time', {
      unit: 's',
      description: 'CPU time whose mode is not known.',
    }),
    estimated: meter.createObservableCounter('procscope.cpu.estimated_time', {
      unit: 's',
      description: "The part of a role's CPU time that is an estimate.",
    }),
    processes: meter.createObservableUpDownCounter('procscope.process.count', {
      unit: '{process}',
      description: 'Live processes.',
    }),
    findings: meter.createObservableGauge('procscope.finding.active', { description: '1 while a finding holds.' }),
  };
  const observe = (result: BatchObservableResult): void => {
    const { roles, briefChildren, findings } = source.read();
    for (const { role, parentRole, userSeconds, systemSeconds, unsplitSeconds } of [...roles, ...briefChildren]) {
      const owner = {
        'procscope.role': role,
        ...(parentRole !== undefined && { 'procscope.parent_role': parentRole }),
      };
      result.observe(instruments.cpu, userSeconds, { ...owner, 'cpu.mode': 'user' });
      result.observe(instruments.cpu, systemSeconds, { ...owner, 'cpu.mode': 'system' });
      result.observe(instruments.unsplit, unsplitSeconds, owner);
    }
    for (const figures of roles) {
      const role = { 'procscope.role': figures.role };
      result.observe(instruments.estimated, figures.estimatedSeconds, role);
      result.observe(instruments.memory, figures.rssBytes, role);
      result.observe(instruments.threads, figures.threads, role);
      result.observe(instruments.processes, figures.processes, role);
    }
    for (const { kind, role, active } of findings) {
      result.observe(instruments.findings, active, { 'procscope.role': role, 'procscope.finding.kind': kind });
    }
  };
  meter.addBatchObservableCallback(observe, Object.values(instruments));
  return () => {
    source.close();
    meter.removeBatchObservableCallback(observe, Object.values(instruments));
  };
}
