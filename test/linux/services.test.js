const assert = require('node:assert/strict');
const t = require('../support');
const { fakeCgroups } = require('../support/cgroups');

function makeCgroups() {
  const { wrapper, write } = fakeCgroups();
  const put = (folder, ...children) => write(`${folder}/cgroup.procs`, children.map(({ pid }) => `${pid}\n`).join(''));
  return { wrapper, put };
}

const pidsOf = async ({ snapshot }, services) =>
  Promise.all(services.map(async (service) => (await snapshot({ service })).processes.map(({ pid }) => pid)));

describe('a systemd unit', () => {
  beforeEach(function () {
    t.requiresNamespaces(this);
  });

  for (const [layout, hierarchy] of Object.entries({ 'cgroup v2': '', hybrid: 'unified', 'cgroup v1': 'systemd' })) {
    it(`is found in the ${layout} layout, and a container's unit of the same name is not`, async () => {
      const { wrapper, put } = makeCgroups();
      const [agent, task, getty, own, contained] = Array.from({ length: 5 }, () => t.start('hold'));
      put(`${hierarchy}/system.slice/nomad.service`, agent);
      put(`${hierarchy}/system.slice/nomad.service/tasks`, task, { pid: 0 });
      put(`${hierarchy}/system.slice/system-getty.slice/getty@tty1.service`, getty);
      put(`${hierarchy}/user.slice/user-0.slice/user@0.service/app.slice/own.service`, own);
      put(`${hierarchy}/machine.slice/box.scope/system.slice/web.service`, contained);
      const input = ['nomad', 'nomad.service', 'getty@tty1', 'own', 'web', 'noma'];
      const both = [agent.pid, task.pid];
      assert.deepEqual(await t.inNode(pidsOf, { wrapper, input }), [both, both, [getty.pid], [own.pid], [], []]);
    });
  }

  it('is followed through a restart', async () => {
    const { wrapper, put } = makeCgroups();
    const follow = ({ watch }) => {
      const sampler = watch({ service: 'nomad' }, { intervalMs: 10 });
      for (const name of ['spawn', 'exit']) sampler.on(name, ({ pid }) => console.log(`${name}-${pid}`));
    };
    const host = t.converse(t.startNode(follow, { wrapper }));
    for (const agent of [t.start('wait'), t.start('wait')]) {
      put('system.slice/nomad.service', agent);
      await host.heard(`spawn-${agent.pid}`);
      agent.proceed();
      await host.heard(`exit-${agent.pid}`);
      put('system.slice/nomad.service');
    }
  });
});
