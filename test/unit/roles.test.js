const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { RoleAliases } = require('../../dist/analysis/roles/aliases');
const { roleOf, windowsRoleOf } = require('../../dist/analysis/roles/role-of');
const { labeller, splitAtNul } = require('../../dist/sampling/decode/labels');

const CAPTURED = path.join(__dirname, '..', 'fixtures', 'command-lines.ndjson');

describe('roles', () => {
  const cases = {
    '/usr/bin/nomad executor {"LogFile":"/tmp/a1/executor.out"}': 'nomad executor',
    'nomad logmon': 'nomad logmon',
    'nomad agent -dev -config=agent.hcl': 'nomad agent',
    '/p/terraform-provider-aws_v2.70.0_x4': 'terraform-provider-aws',
    '/p/terraform-provider-null_v3.3.0-beta1': 'terraform-provider-null',
    '/bin/terraform internal-plugin provisioner local-exec': 'terraform internal-plugin provisioner local-exec',
    'terraform apply -auto-approve': 'terraform',
    'node --max-old-space-size=4096 -r ./hook.js /src/build.js --watch 17': 'node build.js',
    'node -e console.log(1)': 'node',
    '/bin/sh -c true': 'sh',
    'bash -eo pipefail /tmp/step-8f3a9c21d7.sh': 'bash step.sh',
    '-bash': 'bash',
    'python3.11 -m pytest tests': 'python3 pytest',
    'java -Xmx1g -cp a.jar:b.jar -jar app-1.2.3.jar': 'java app.jar',
    '/usr/bin/x86_64-linux-gnu-g++-12 -c a.cc': 'x86_64-linux-gnu-g++',
    '/usr/lib/gcc/12/cc1plus -quiet a.cc': 'cc1plus',
    'git checkout main': 'git checkout',
    'sleep 600': 'sleep',
    'echo hello': 'echo',
    'worker 3f2b8c1e-0000-4000-8000-123456789abc': 'worker',
    '7z a out.7z': '7z a',
    'worker deadbeefcafe': 'worker',
    'rg --type=js needle': 'rg',
    'systemctl --type=service list-units': 'systemctl list-units',
    'npm install left-pad': 'npm install',
    'npm run --workspace shop build': 'npm run',
    'npm run-script test:e2e': 'npm run test:e2e',
    'app run hunter': 'app run',
    'node /a/node_modules/@scope/tool/lib/index.js': 'node tool index.js',
    'node /a/node_modules/mocha/bin/mocha.js': 'node mocha.js',
    'node /a/node_modules/typescript/bin/tsc': 'node tsc',
  };
  for (const [commandLine, role] of Object.entries(cases)) {
    it(`${commandLine} → ${role}`, () => assert.equal(roleOf('name', commandLine.split(' ')), role));
  }

  it('tells a title from a path with spaces', () => {
    assert.equal(roleOf('nginx', ['nginx: worker process']), 'nginx: worker');
    assert.equal(roleOf('my tool', ['/opt/some place/my tool']), 'my tool');
  });

  it('of command lines captured from real programs are as a user would choose', () => {
    for (const line of fs.readFileSync(CAPTURED, 'utf8').trim().split('\n')) {
      const { name, argv, role } = JSON.parse(line);
      assert.equal(roleOf(name, argv), role, line);
    }
  });

  it('are the same for a command line and for a title made of it', () => {
    for (const file of ['/opt/app/app', '/opt/Some Place/app']) {
      const argv = [file, '--type=renderer', '--note=built on Linux', '--dir=/home/alice/app'];
      assert.deepEqual([roleOf('app', argv), roleOf('app', [argv.join(' ')])], ['app renderer', 'app renderer']);
    }
    assert.equal(roleOf('app', ['app --note=built on Linux']), 'app');
  });

  it('take no user, address, query or secret from a title', () => {
    const titles = {
      'postgres: worker shop ::1(5000) SELECT': 'postgres: connection',
      'postgres: Alice7 shop db.example.com(5000) idle': 'postgres: connection',
      'sshd: alice [priv]': 'sshd: connection',
      'sshd: alice@pts/0': 'sshd: connection',
      'ftpd: alice - 192.0.2.1: IDLE': 'ftpd: connection',
      'app: worker 192.0.2.1:80': 'app: worker',
      'app: ingest customer 17': 'app: ingest',
      'app: --password hunter worker': 'app:',
      [`npm run ghp_${'a'.repeat(36)}`]: 'npm run',
      'npm --token hunter run build': 'npm',
    };
    const label = labeller({ args: true }, splitAtNul);
    for (const [title, role] of Object.entries(titles)) assert.equal(label(title.slice(0, 15), title).role, role);
  });

  it('take from code only a module that it starts', () => {
    assert.equal(roleOf('python3', ['python3', '-c', 'from time import sleep; sleep(1)']), 'python3');
  });

  it('leave out the random part of a name', () => {
    const names = {
      'job-8f3a91c2': 'job',
      'job-fadebcaf': 'job',
      'job-80319122': 'job',
      'job_3fa91c.sh': 'job.sh',
      'job.Xa3fQ9zL1p': 'job',
      'tmp.Xa3fQ9zL1p': 'tmp',
      'tmp.axvxXCLzaE': 'tmp',
      'tmpk_wq3zab.py': 'tmp.py',
      '8f3a91c2-job': 'job',
      '8f3a91c2': '(random)',
      '3f2b8c1e-0000-4000-8000-123456789abc.sh': '(random).sh',
    };
    for (const [name, role] of Object.entries(names)) {
      assert.equal(roleOf('x', [`/tmp/${name}`]), role);
      assert.equal(roleOf('x', ['sh', `/tmp/${name}`]), `sh ${role}`);
    }
    assert.equal(roleOf('longer-job-8f3a', null), 'longer-job');
  });

  it('keep names that only look random', () => {
    const names = 'api-facade run-processChild.js qemu-arm64v8 run-e2etest ssh-toJSON.js _deb822.py tmpreaper .hidden';
    for (const name of names.split(' ')) assert.equal(roleOf(name, [name]), name);
  });

  it('join a script whose command line was missed to one with another random part', () => {
    const aliases = new RoleAliases();
    aliases.note({ name: 'job-8f3a91c2', argv: null, role: 'job' });
    aliases.note({ name: 'job-77b01d5e', argv: ['sh', 'job-77b01d5e'], role: 'sh job' });
    assert.equal(aliases.resolve('job'), 'sh job');
  });

  it('take little time, whatever the command line', () => {
    const starts = ['', '-', '--', 'a: ', 'a (', '--type=', 'from ', 'node_modules/'];
    const fills = ['c', '1', '1.', 'a-', 'A', ' ', ' -', '(1', 'a@', '/', ' --a=b c', ';from a import '];
    for (const text of starts.flatMap((start) => fills.map((fill) => `${start.padEnd(32_768, fill)}!`))) {
      const before = process.cpuUsage();
      for (const lead of [[], ['sh'], ['node'], ['perl'], ['python3', '-c'], ['npm', 'run'], ['app'], ['cmd']])
        for (const each of [roleOf, windowsRoleOf]) each('x', [...lead, text]);
      assert.ok(process.cpuUsage(before).user < 250_000, text.slice(0, 30));
    }
  });

  it('falls back on the name, and stays short', () => {
    assert.equal(roleOf('kthreadd', null), 'kthreadd');
    assert.equal(roleOf('', ['']), '(no name)');
    assert.equal(roleOf('x', ['😀'.repeat(20_000)]), '😀'.repeat(80));
  });
});
