const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { MeterProvider, MetricReader } = require('@opentelemetry/sdk-metrics');
const { Registry } = require('prom-client');
const t = require('../support');

async function serve(...args) {
  const agent = t.startCli(['serve', ...args, '--listen', '0', '--interval', '20ms']);
  let said = '';
  agent.stderr.on('data', (text) => (said += text));
  const [url] = await t.until(() => /http:\/\/127\.0\.0\.1:\d+\/metrics/.exec(said));
  return { url, scrape: async () => (await fetch(url)).text() };
}

const valueIn = (text, series) =>
  Number(
    text
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.split(' ')
      .at(-1),
  );

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

describe('procscope serve', function () {
  this.timeout(90_000);

  it('is scraped by Prometheus, which answers a query across two agents', async function () {
    t.requires(this, spawnSync('promtool', ['--version']).status === 0, 'prometheus and promtool');
    const trees = [2, 3].map((count) =>
      t.start(`repeat ${count} [ spawn [ as-worker repeat 1e9 [ burn 5 sleep 20 ] ] ] hold`),
    );
    const agents = await Promise.all(trees.map(({ pid }) => serve(pid)));
    const rules = path.join(t.ROOT, 'examples', 'fleet', 'alerts.yml');
    for (const [args, input] of [[['check', 'metrics'], await agents[0].scrape()], [['check', 'rules', rules]]]) {
      const { status, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' });
      assert.equal(status, 0, stderr);
    }

    const [folder, address] = [t.scratchFolder(), `127.0.0.1:${await freePort()}`];
    const job = {
      job_name: 'procscope',
      scrape_interval: '500ms',
      static_configs: [{ targets: agents.map(({ url }) => new URL(url).host) }],
    };
    fs.writeFileSync(path.join(folder, 'config.yml'), JSON.stringify({ scrape_configs: [job], rule_files: [rules] }));
    const flags = ['--config.file=config.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
    t.spawnOwned('prometheus', flags, { cwd: folder, stdio: 'ignore' });
    const ask = async (query) => {
      const response = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`).catch(
        () => null,
      );
      return response?.ok ? Number((await response.json()).data.result[0]?.value[1]) : NaN;
    };
    await t.until(async () => (await ask('sum(procscope_processes{role="subject as-worker"})')) === 5);
    await t.until(
      async () =>
        (await ask(
          'count(sum by (instance) (rate(procscope_cpu_seconds_total{role="subject as-worker"}[3s])) > 0.05)',
        )) === 2,
    );
  });

  it('picks up a service that restarts, and its counters never fall', async () => {
    const name = `service${process.pid}x`;
    const program = path.join(t.scratchFolder(), name);
    fs.copyFileSync(t.SUBJECT, program);
    const { scrape, url } = await serve('--name', name);
    const role = `{role="${name} burn"`;
    let lastSeconds = 0;
    const reaches = (series, least) =>
      t.until(async () => {
        const text = await scrape();
        const seconds = valueIn(text, `procscope_cpu_seconds_total${role},mode="user"}`) || 0;
        assert.ok(seconds >= lastSeconds);
        lastSeconds = seconds;
        return least(valueIn(text, series));
      });
    for (let run = 1; run <= 2; run++) {
      const service = t.spawnOwned(program, t.steps('burn 300 wait'));
      await reaches(`procscope_cpu_seconds_total${role},mode="user"}`, (seconds) => seconds > 0.3 * run - 0.1);
      service.stdin.end();
      await reaches(`procscope_processes${role}}`, (count) => count === 0);
    }
    assert.equal(valueIn(await scrape(), `procscope_process_starts_total${role}}`), 2);
    assert.equal((await fetch(new URL('/', url))).status, 404);
    const { status, stderr } = await t.cli(['serve', process.pid, '--listen', new URL(url).host]);
    assert.match(`${status} ${stderr}`, /^2 procscope: cannot listen on .*address already in use/);
  });
});

describe('an embedder', () => {
  it('adds the collector to its registry, with bounded labels that stay text, and an active finding', async () => {
    const root = t.start('spawn [ as-b hold ] spawn [ as-c hold ] say ready spin 900 hold');
    await root.heard('ready');
    const roles = ({ argv }) => (argv[1] === 'spawn' ? 'a"}\n\x1b' : undefined);
    const sampler = await t.watching(root, {
      roles,
      thresholds: { spinMs: 400, spinCpuPercent: 20, spinKernelPercent: 30 },
    });
    const registry = new Registry();
    const remove = require('procscope/prometheus').registerMetrics(sampler, registry, { maxRoles: 1 });
    const label = String.raw`role="a\"}\\n\\x1b"`;
    const finding = `procscope_finding_active{kind="kernel-spin",severity="warning",${label}}`;
    for (const active of [1, 0]) await t.until(async () => valueIn(await registry.metrics(), finding) === active);

    const text = await registry.metrics();
    assert.deepEqual(
      [label, 'role="(other)"'].map((each) => valueIn(text, `procscope_processes{${each}}`)),
      [1, 2],
    );
    assert.ok(valueIn(text, `procscope_context_switches_total{${label}}`) > 0);
    remove();
    assert.deepEqual(registry.getMetricsAsArray(), []);
  });

  function openMeter() {
    const reader = new (class extends MetricReader {
      async onShutdown() {}
      async onForceFlush() {}
    })();
    const provider = new MeterProvider({ readers: [reader] });
    t.afterTest(() => provider.shutdown());
    const collect = async () => (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics;
    return { meter: provider.getMeter('host'), collect };
  }

  it('gets the time of brief children from OpenTelemetry under their parent, and the whole total', async () => {
    const { meter, collect } = openMeter();
    const sampler = t.launching('as-job repeat 100 [ fork [ burn 3 ] reap ]', {
      processEvents: false,
      intervalMs: 100,
    });
    require('procscope/otel').registerMetrics(sampler, meter);
    const { cpuMs, briefChildren } = await sampler.done;
    const points = (await collect())
      .filter(({ descriptor }) => ['process.cpu.time', 'procscope.cpu.unsplit_time'].includes(descriptor.name))
      .flatMap(({ dataPoints }) => dataPoints);
    const sumMs = (some) => some.reduce((sum, { value }) => sum + 1000 * value, 0);
    t.assertWithin(0.1, sumMs(points), cpuMs, 'the total');
    const brief = points.filter(({ attributes }) => attributes['procscope.parent_role'] === 'subject as-job');
    t.assertWithin(0.1, sumMs(brief), briefChildren[0].cpuMs, 'their time');
  });

  it("reports through its OpenTelemetry Meter, under the conventions' names or ours", async () => {
    const [plain, namespaced] = [openMeter(), openMeter()];
    const sampler = t.launching('as-job alloc 20 thread [ spin 300 say done hold ] hold');
    const { registerMetrics } = require('procscope/otel');
    registerMetrics(sampler, plain.meter);
    registerMetrics(sampler, namespaced.meter, { namespaced: true, maxRoles: 5 });
    assert.throws(() => registerMetrics(sampler, plain.meter, { namespaced: 'yes' }), { code: 'ERR_INVALID_ARGUMENT' });
    await sampler.heard('done');
    const summary = await sampler.stop();

    const metrics = await plain.collect();
    const values = ({ dataPoints }) => dataPoints.map(({ attributes, value }) => [attributes, value]);
    assert.deepEqual(
      (await namespaced.collect()).map((metric) => [metric.descriptor.name, values(metric)]),
      metrics.map((metric) => [metric.descriptor.name.replace(/^process\./, 'procscope.$&'), values(metric)]),
    );
    const value = (name, mode) =>
      metrics
        .find(({ descriptor }) => descriptor.name === name)
        .dataPoints.find(
          ({ attributes }) => attributes['procscope.role'] === 'subject as-job' && attributes['cpu.mode'] === mode,
        ).value;
    assert.deepEqual(
      [
        value('process.cpu.time', 'user'),
        value('process.cpu.time', 'system'),
        value('process.thread.count'),
        value('process.memory.usage'),
      ],
      [summary.userMs / 1000, summary.kernelMs / 1000, 2, sampler.seen.sample.at(-1).rssBytes],
    );
  });
});
