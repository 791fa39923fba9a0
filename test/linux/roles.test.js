const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { launch } = require('../..');
const t = require('../support');

// Like a browser's helpers, each keeps its name.
const RETITLING = `for my $id (1 .. 6) {
  next if fork;
  select undef, undef, undef, 0.1;
  $0 = $id <= 4 ? "/opt/app/app --type=renderer --id=$id" : "/opt/app/app --type=gpu-process";
  open my $name, ">", "/proc/self/comm"; print $name "perl"; close $name;
  last;
} sleep 60`;

describe('the roles of real processes', () => {
  it('follow command lines that are rewritten as one string (case 41)', async () => {
    const sampler = await t.watching(t.spawnOwned('perl', ['-e', RETITLING]));
    await t.until(() => sampler.tree().processes.filter(({ role }) => role.startsWith('app')).length === 6);
    const summary = await sampler.stop();
    assert.equal(t.roleNamed(summary, 'app renderer').total, 4);
    assert.equal(t.roleNamed(summary, 'app gpu-process').total, 2);
  });

  it('are one for names that differ in a random part (case 46)', async () => {
    const folder = t.scratchFolder();
    const scripts = ['job-8f3a91c2', 'job-fadebcaf', 'job-80319122', 'job.Xa3fQ9zL1p'];
    const programs = ['tmp.axvxXCLzaE', 'tmp.7TaUwL187D'];
    for (const name of scripts) fs.writeFileSync(path.join(folder, name), '#!/bin/sh\nsleep 0.5; :\n', { mode: 0o755 });
    for (const name of programs) fs.copyFileSync(t.SUBJECT, path.join(folder, name));
    const all = [...scripts, ...programs].map((name) => `./${name} sleep 500 &`).join(' ');
    const summary = await t.observe(launch('sh', ['-c', `${all} wait`], { cwd: folder, intervalMs: 10 })).done;
    assert.equal(t.roleNamed(summary, 'sh job').total, 4);
    assert.equal(t.roleNamed(summary, 'tmp sleep').total, 2);
  });
});
