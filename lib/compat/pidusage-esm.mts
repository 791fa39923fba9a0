// Node cannot see the named export of a CommonJS module that exports a function.
import pidusage from './pidusage.js';

/** Forgets the earlier readings. */
export const clear = pidusage.clear;
export default pidusage;
export type Options = pidusage.Options;
export type Status = pidusage.Status;
export type Statuses = pidusage.Statuses;
