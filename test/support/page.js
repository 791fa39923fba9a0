const { gunzipSync } = require('node:zlib');

/** A page with its packed blocks as text, so that a test can look for what it holds or must not hold. */
function unpackPage(html) {
  const unpack = (piece) => gunzipSync(Buffer.from(piece, 'base64')).toString();
  return html.replace(/(?<=<script type="text\/plain" id="\w+">)[^<]+/g, (block) =>
    block.split(' ').map(unpack).join(''),
  );
}

module.exports = { unpackPage };
