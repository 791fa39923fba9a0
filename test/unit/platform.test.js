const assert = require('node:assert/strict');
const { windowsRoleOf } = require('../../dist/analysis/roles/role-of');
const { identify } = require('../../dist/sampling/system/platform');
const { quoteArgument, splitCommandLine } = require('../../dist/sampling/launcher/windows-command');
const { Story } = require('../support/story');

describe('platforms', () => {
  const cases = [
    [{ release: '6.8.0-45-generic' }, 'linux', 'Linux 6.8.0'],
    [{ release: '4.4.0-210-generic' }, 'linux', 'Linux 4.4.0'],
    [{ release: '4.4.0-19041-Microsoft', hasWslFiles: true }, 'wsl1', 'WSL 1 (Windows build 19041)'],
    [{ release: '4.4.0-43-Microsoft' }, 'wsl1', 'WSL 1'],
    [{ release: '3.4.0+' }, 'wsl1', 'WSL 1'],
    [{ release: '4.19.128-microsoft-standard' }, 'wsl2', 'WSL 2 (Linux 4.19.128)'],
    [{ release: '6.6.87.2-microsoft-standard-WSL2' }, 'wsl2', 'WSL 2 (Linux 6.6.87.2)'],
    [{ release: '6.9.0-mine', hasWslFiles: true }, 'wsl2', 'WSL 2 (Linux 6.9.0)'],
    [{ release: '4.4.0', version: '#1 SMP Sun Jan 10 15:06:54 PST 2016' }, 'gvisor', 'gVisor'],
    [
      { windows: true, release: '10.0.17763', version: 'Windows Server 2019' },
      'windows',
      'Windows Server 2019 (build 17763)',
    ],
    [{ windows: true, release: '10.0.22631', version: 'Windows 10 Pro' }, 'windows', 'Windows 11 Pro (build 22631)'],
    [{ macos: true, release: '24.1.0' }, 'macos', 'macOS (Darwin 24.1.0)'],
    [{ windows: true, release: '10.0.18362', wineVersion: '8.0' }, 'wine', 'Wine 8.0'],
  ];
  for (const [facts, ...expected] of cases) {
    it(`${facts.release} is ${expected[1]}`, () => {
      const { kind, name } = identify({ version: '#1 SMP', ...facts });
      assert.deepEqual([kind, name], expected);
    });
  }

  it('says where to look when the tree holds vmmem', () => {
    assert.match(new Story().spawn(1, 'vmmemWSL').tick().summary().gaps[0].message, /inside WSL/);
  });
});

describe('Windows command lines', () => {
  const r = String.raw;

  it("are split by the C runtime's rules", () => {
    const cases = [
      [r`p "a b c" d e`, ['a b c', 'd', 'e']],
      [r`p "ab\"c" "\\" d`, ['ab"c', '\\', 'd']],
      [r`p a\\\b d"e f"g h`, [r`a\\\b`, 'de fg', 'h']],
      [r`p a\\\"b c d`, [r`a\"b`, 'c', 'd']],
      [r`p a\\\\"b c" d e`, [r`a\\b c`, 'd', 'e']],
      [r`p a"b"" c d`, ['ab" c d']],
      ['p  ""\t"unclosed ', ['', 'unclosed ']],
    ];
    for (const [line, args] of cases) assert.deepEqual(splitCommandLine(line), ['p', ...args], line);
    assert.deepEqual(splitCommandLine(r`"C:\Program Files\x\" y`), ['C:\\Program Files\\x\\', 'y']);
  });

  it('give back every argument that was quoted', () => {
    let args = [''];
    for (let length = 0; length < 5; length++)
      args = ['', ...args.flatMap((arg) => [...'a "\\'].map((next) => arg + next))];
    assert.deepEqual(splitCommandLine(['p', ...args.map(quoteArgument)].join(' ')), ['p', ...args]);
  });

  it('give roles that ignore case and .exe', () => {
    const roleOf = (line) => windowsRoleOf('Image.EXE', line && splitCommandLine(line));
    assert.equal(roleOf(r`"C:\Program Files\Nomad\NOMAD.EXE" logmon`), 'nomad logmon');
    assert.equal(roleOf(r`.terraform\plugins\terraform-provider-aws_v2.70.0_x4.exe`), 'terraform-provider-aws');
    assert.equal(roleOf(r`node.exe "C:\My Project\Build.js"`), 'node build.js');
    assert.equal(roleOf(r`cmd.exe /d /s /c ""C:\My Tools\npm.cmd" run build"`), 'cmd npm.cmd');
    assert.equal(roleOf(r`powershell -ExecutionPolicy Bypass -File C:\x\Deploy.ps1`), 'powershell deploy.ps1');
    assert.equal(roleOf(null), 'image');
  });
});
