// The script and the style that go into a page.
import fs from 'node:fs';
import path from 'node:path';
import type { PageAssets } from '../report/html';

export function readPageAssets(): PageAssets {
  const read = (file: string): string => fs.readFileSync(path.join(__dirname, '..', 'page', file), 'utf8');
  return { script: read('main.js'), worker: read('worker.js'), style: read('style.css') };
}
