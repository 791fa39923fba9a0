import { KINDS } from '../../model/kinds';
import type { Summary } from '../../model/types';

/** For a capture with no finding. */
export function verdict({ unchecked, fromMs }: Summary): string {
  const checked = Object.entries(KINDS).flatMap(([kind, { plural }]) =>
    kind === 'limit' || unchecked.some((each) => each.kind === kind) ? [] : plural,
  );
  // Where no command has ended, nothing can be left over.
  const groups = [...new Set(unchecked.flatMap(({ kind, reason }) => (kind === 'orphans' ? [] : reason)))]
    .map((reason) => ({
      reason,
      faults: unchecked.flatMap((each) =>
        each.reason === reason && each.kind !== 'limit' ? KINDS[each.kind].plural : [],
      ),
    }))
    .sort((a, b) => a.faults.length - b.faults.length);
  const blind = groups.map(({ reason, faults }) => `${faults.length > 5 ? 'the rest' : faults.join(', ')} (${reason})`);
  return [
    `Nothing wrong was found${fromMs > 0 ? ' in this part' : ''}.`,
    ...(checked.length > 0 ? [`Checked: ${checked.join(', ')}.`] : []),
    ...(blind.length > 0 ? [`Not fully checked: ${blind.join('; ')}.`] : []),
  ].join(' ');
}
