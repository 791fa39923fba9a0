import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { describeSystemError } from '../model/errors';
import { watch } from '../sampling/watch';
import { stopOnSignals } from './capture';
import { countBetween } from './flags/limit';
import { budgetOption, intervalOption, roleOption, type RolePatterns } from './flags/sampling';
import { addTargetFlags, chooseTarget, type TargetFlags } from './flags/target';
import { addHelp } from './help';
import { complain, UsageError } from './terminal/output';

interface Address {
  host: string;
  port: number;
}

interface ServeFlags extends TargetFlags {
  listen: Address;
  interval: number;
  budget?: number;
  role?: RolePatterns;
  maxRoles?: number;
}

const DEFAULT_ADDRESS = { host: '127.0.0.1', port: 9873 };

function toAddress(text: string): Address {
  const [, v6, name, port] = /^(?:(?:\[([^\]]+)\]|([^:]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:9873.');
  return { host: v6 ?? (name || DEFAULT_ADDRESS.host), port: Number(port) };
}

async function serve(pids: number[], flags: ServeFlags): Promise<void> {
  const { target, absence } = chooseTarget(pids, flags);
  // The other commands start faster without these.
  const { createServer } = await import('node:http');
  const { Registry } = await import('prom-client');
  const { registerMetrics } = await import('../metrics/prometheus.js');

  const registry = new Registry();
  const server = createServer(({ method, url }, response) => {
    if (url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('The metrics are at /metrics.\n');
    if (method !== 'GET' && method !== 'HEAD') return void response.writeHead(405, { allow: 'GET, HEAD' }).end();
    registry.metrics().then(
      (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
      (error: Error) => response.writeHead(500).end(`${error.message}\n`),
    );
  });
  await once(server.listen(flags.listen), 'listening').catch((error: unknown) => {
    throw new UsageError(
      `cannot listen on ${flags.listen.host}:${flags.listen.port}: ${describeSystemError(error)}; change --listen`,
    );
  });
  try {
    const sampler = watch(target, { intervalMs: flags.interval, cpuBudgetPercent: flags.budget, roles: flags.role });
    registerMetrics(sampler, registry, { maxRoles: flags.maxRoles });
    stopOnSignals(sampler);
    const { address, family, port } = server.address() as AddressInfo;
    sampler.once('sample', ({ processCount }) => {
      if (processCount > 0 || absence)
        complain(`serving http://${family === 'IPv6' ? `[${address}]` : address}:${port}/metrics`);
      if (processCount === 0 && absence) complain(`${absence} yet`);
    });
    await sampler.done;
  } finally {
    server.close().closeAllConnections();
  }
}

export function define(program: Command): void {
  const command = addTargetFlags(program.command('serve'))
    .summary('expose metrics by role to Prometheus')
    .description('Serves /metrics until it is stopped or the tree ends. With --name or --service it outlasts restarts.')
    .addOption(
      new Option('--listen <host:port>', 'where to listen')
        .argParser(toAddress)
        .default(DEFAULT_ADDRESS, '127.0.0.1:9873'),
    )
    .addOption(intervalOption(250))
    .addOption(budgetOption())
    .addOption(roleOption())
    .option('--max-roles <count>', 'sum later roles as (other) (default: 50)', countBetween(1, 1000))
    .action(serve);
  addHelp(command, {
    common: ['--name', '--service', '--listen', '--interval'],
    examples: ['--name nomad', '4242 --listen 127.0.0.1:9100'],
  });
}
