export interface Group<Process> {
  key: string;
  role: string;
  depth: number;
  members: Process[];
  children: Group<Process>[];
}

interface Node {
  id: number;
  parentId: number | null;
  role: string;
}

const DEEPEST = 12;

/** Folds a tree, given parents first, so that the children of a group that share a role are one group. */
export function foldByRole<Process extends Node>(
  processes: Iterable<Process>,
  roleOf = (process: Process): string => process.role,
): Group<Process>[] {
  const root: Group<Process> = { key: '', role: '', depth: -1, members: [], children: [] };
  const places = new Map<number | null, { group: Group<Process>; above: Group<Process> }>();
  const byKey = new Map<string, Group<Process>>();
  for (const process of processes) {
    const role = roleOf(process);
    const parent = places.get(process.parentId);
    // A process that starts its own like, and a very deep one, stay beside their parent.
    const beside = parent && (parent.group.role === role || parent.group.depth >= DEEPEST);
    const above = (beside ? parent.above : parent?.group) ?? root;
    const key = `${above.key}\0${role}`;
    let group = byKey.get(key);
    if (!group) {
      byKey.set(key, (group = { key, role, depth: above.depth + 1, members: [], children: [] }));
      above.children.push(group);
    }
    group.members.push(process);
    places.set(process.id, { group, above });
  }
  return root.children;
}
