// Stands in for string-width in the bundles. The page shares the report's tables, and fits none to a terminal.
export default (text: string): number => text.length;
