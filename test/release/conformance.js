// Checks values against the types that release 0.1.0 declared.
const ts = require('typescript');

const { TypeFlags } = ts;
const KINDS = ['kernel-spin', 'process-storm', 'helper-overhead', 'orphans'];
/** The release said that kinds of finding may be added. */
const isNewFinding = (value) => value?.severity !== undefined && !KINDS.includes(value.kind);

/** Gives a function that lists where a value is not of the named type. Fields that were added since do not count. */
function conformance(program, declarations) {
  const checker = program.getTypeChecker();
  const { exports } = checker.getSymbolAtLocation(program.getSourceFile(declarations));

  function faults(value, type, place) {
    const unless = (fits) => (fits ? [] : [`${place} is not ${checker.typeToString(type)}`]);
    if (isNewFinding(value)) return [];
    if (type.isUnion()) return unless(type.types.some((member) => faults(value, member, place).length === 0));
    if (type.isLiteral()) return unless(value === type.value);
    if (!(type.flags & TypeFlags.Object)) {
      const name = checker.typeToString(type);
      return unless(typeof value === name || JSON.stringify(value) === name);
    }
    if (typeof value !== 'object' || value === null || Array.isArray(value) !== checker.isArrayType(type))
      return unless(false);
    const item = type.getNumberIndexType() ?? type.getStringIndexType();
    const fields = item
      ? Object.keys(value).map((key) => [key, item])
      : type.getProperties().map((field) => [field.name, checker.getTypeOfSymbol(field)]);
    return fields.flatMap(([key, expected]) => faults(value[key], expected, `${place}.${key}`));
  }

  return (value, name) => faults(value, checker.getDeclaredTypeOfSymbol(exports.get(name)), name);
}

module.exports = { conformance };
