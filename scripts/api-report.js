// Prints the public API: the declarations that the package's entry points reach, without comments.
// `npm run api` writes it to docs/api-report.md, and a test holds the two together.
const path = require('node:path');
const ts = require('typescript');
const { exports: entries, name } = require('../package.json');

const ROOT = path.join(__dirname, '..');

function apiReport() {
  const files = Object.entries(entries).flatMap(([entry, target]) => {
    const types = target.types ?? target.require?.types;
    return types ? [[path.posix.join(name, entry), path.join(ROOT, types)]] : [];
  });
  const program = ts.createProgram(
    files.map(([, file]) => file),
    { module: ts.ModuleKind.Node16, types: ['node'] },
  );
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
  const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const undocumented = [];

  const sections = files.map(([entry, file]) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(file));
    const whole = module.exports.get('export=');
    const exported = (whole ? [whole] : checker.getExportsOfModule(module)).map(resolve);
    undocumented.push(
      ...exported
        .filter((symbol) => symbol.getDocumentationComment(checker).length === 0)
        .map((symbol) => `${entry}: ${symbol.name}`),
    );

    const reached = new Set(exported);
    const isStatement = (node) =>
      (ts.isSourceFile(node.parent) || ts.isVariableDeclaration(node)) &&
      node.getSourceFile().fileName.includes('/dist/') &&
      !node.getSourceFile().fileName.includes('/node_modules/');
    const declarationsOf = (symbol) =>
      (symbol.declarations ?? []).filter((node) => node.parent && !ts.isSourceFile(node) && isStatement(node));
    const visit = (node) => {
      const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
      // Another entry point lists these.
      if (symbol && (entry === name || !['Sampler', 'Summary'].includes(symbol.name))) reached.add(resolve(symbol));
      ts.forEachChild(node, visit);
    };
    for (const symbol of reached) declarationsOf(symbol).forEach(visit);
    const texts = [...reached]
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap(declarationsOf)
      .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()));
    return `## ${entry}\n\nExports: ${exported
      .map((symbol) => symbol.name)
      .sort()
      .join(', ')}\n\n\`\`\`ts\n${texts.join('\n')}\n\`\`\`\n`;
  });
  return {
    text: `# The public API\n\nWritten by \`npm run api\`. A change here is a change to what users rely on.\n\n${sections.join('\n')}`,
    undocumented,
  };
}

module.exports = { apiReport };
if (require.main === module) process.stdout.write(apiReport().text);
