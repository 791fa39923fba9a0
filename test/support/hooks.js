const { cleanUp } = require('.');

exports.mochaHooks = { afterEach: cleanUp };
