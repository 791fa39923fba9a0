// Node cannot see the named export of a CommonJS module that exports a function.
import pidtree from './pidtree.js';

export { pidtree };
export default pidtree;
export type Options = pidtree.Options;
export type AdvancedResult = pidtree.AdvancedResult;
export type Result = pidtree.Result;
