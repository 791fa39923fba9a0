// The script of the HTML report. It is bundled, with Preact and uPlot, into dist/page.
import { render } from 'preact';
import type { CapturePage, ComparisonPage } from '../model/page';
import { Capture } from './capture';
import { Comparison } from './comparison';
import { block, unpack } from './unpack';

unpack(block('data'))
  .then((json) => {
    const page = JSON.parse(json) as CapturePage | ComparisonPage;
    document.title = `procscope: ${page.title}`;
    const root = document.body.appendChild(document.createElement('div'));
    render(page.kind === 'capture' ? <Capture page={page} /> : <Comparison page={page} />, root);
  })
  .catch((error) => document.body.append(`This page is damaged, or the browser is too old for it: ${error}`));
