// For workloads/nomad.sh's STEADY: runs the example's job, finds its agent as Prometheus would, and scrapes it.
// usage: node fleet-job.js RESULT_FILE NOMAD_PID
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const t = require('.');

const [resultFile, nomadPid] = process.argv.slice(2);
const nomad = (...args) => execFileSync(fs.readlinkSync(`/proc/${nomadPid}/exe`), args, { stdio: 'inherit' });
const api = async (route) => (await fetch(`http://127.0.0.1:4646/v1/${route}`)).json();

async function main() {
  nomad('job', 'run', path.join(t.ROOT, 'examples', 'fleet', 'procscope.nomad.hcl'));
  const { Address, Port } = await t.until(async () => (await api('service/procscope'))[0], 'the service');
  const scrape = () =>
    fetch(`http://${Address}:${Port}/metrics`).then(
      (response) => response.text(),
      () => '',
    );
  // The agent can start before `nomad job run` has ended, and then counts it until its next sample.
  const metrics = await t.until(async () => {
    const text = await scrape();
    return /^procscope_processes\{/m.test(text) && !/^procscope_processes\{role="nomad job"\} 1/m.test(text) && text;
  }, 'a sample of the agent alone');

  nomad('job', 'stop', 'procscope');
  const { TaskStates } = await t.until(async () =>
    (await api('job/procscope/allocations')).find(({ ClientStatus }) => ClientStatus === 'complete'),
  );
  fs.writeFileSync(resultFile, JSON.stringify({ metrics, task: TaskStates.serve }));
}

main();
