// Loaded into each Node of `npm run suite -- macos`, so that JavaScript finds a Mac too: by name, and with no /proc.
const fs = require('node:fs');
const os = require('node:os');

Object.defineProperty(process, 'platform', { value: 'darwin' });
os.release = () => '24.1.0';
for (const name of ['existsSync', 'readdirSync', 'readFileSync', 'readlinkSync']) {
  const real = fs[name];
  fs[name] = (file, ...rest) =>
    real(typeof file === 'string' ? file.replace(/^\/proc\b/, '/no-proc-on-macos') : file, ...rest);
}
