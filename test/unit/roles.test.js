const assert = require('node:assert/strict');
const { roleOf } = require('../../dist/analysis/roles');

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
  };
  for (const [commandLine, role] of Object.entries(cases)) {
    it(`${commandLine} → ${role}`, () => assert.equal(roleOf('name', commandLine.split(' ')), role));
  }

  it('tells a title from a path with spaces', () => {
    assert.equal(roleOf('nginx', ['nginx: worker process']), 'nginx: worker');
    assert.equal(roleOf('my tool', ['/opt/some place/my tool']), 'my tool');
  });

  it('falls back on the name, and stays short', () => {
    assert.equal(roleOf('kthreadd', null), 'kthreadd');
    assert.equal(roleOf('', ['']), '(no name)');
    assert.equal(roleOf('x', ['😀'.repeat(20_000)]), '😀'.repeat(80));
  });
});
