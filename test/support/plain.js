// For `npm run suite -- plain`. Shells differ in how they set a variable, so it is set here.
process.env.PROCSCOPE_DISABLE = 'all';
