const path = require('node:path');
const t = require('.');
const { Story } = require('./story');

/** Ten seconds from 10:00:00+01:00, with three plugins and a spin from 4 s on. */
function recordPlugins() {
  const story = new Story().spawn(1, 'terraform');
  const start = (id, file) => story.spawn(id, path.basename(file), { parentId: 1, argv: [file] });
  story.during(10_000, (sample) => {
    if (sample === 10) start(21, '/p/aws');
    if (sample === 12) start(22, '/p/aws');
    if (sample === 13) start(23, '/p/null');
    if (sample === 30) story.exit(23);
    if (sample >= 40) story.use(21, { kernelMs: 90, userMs: 10 });
  });
  return story.save(path.join(t.scratchFolder(), 'capture'));
}

module.exports = { recordPlugins };
