import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ComparisonPage } from '../model/page';
import { chartsOf, topOf } from './charts/charts';
import { Timeline } from './charts/timeline';
import { matcher, useSelection } from './selection';
import { Table } from './table';
import { Message, Notes, Title } from './text';
import { Toolbar } from './toolbar';

/** The runs share their scales, so that heights can be compared. */
export function Comparison({ page }: { page: ComparisonPage }): JSX.Element {
  const { title, verdicts, table, notes } = page;
  const longestMs = Math.max(...page.runs.map(({ durationMs }) => durationMs));
  const selecting = useSelection(longestMs);
  const { runs, tops } = useMemo(() => {
    const order = [...new Set(page.runs.flatMap(({ curves }) => curves.roles.map(({ name }) => name)))];
    const runs = page.runs.map((run) => ({ ...run, charts: chartsOf(run.curves, order) }));
    const each = runs.map(({ charts }) => charts.map((chart) => topOf(chart)));
    return { runs, tops: each[0]?.map((_, i) => Math.max(...each.map((own) => own[i] ?? 0))) };
  }, []);
  const hasRole = (role = ''): boolean => matcher(selecting.selection.filter)(role.toLowerCase());
  return (
    <main>
      <Title text={title} />
      {verdicts.map((verdict) => (
        <p class="verdict">
          <Message text={verdict} />
        </p>
      ))}
      <Toolbar {...selecting} durationMs={longestMs} />
      <div class="runs">
        {runs.map(({ name, ...run }) => (
          <section>
            <h2>{name}</h2>
            <Timeline {...selecting} {...run} {...{ tops, hasRole }} />
          </section>
        ))}
      </div>
      <Table table={table} selection={selecting.selection} scope="in the whole runs" />
      <Notes notes={notes} />
    </main>
  );
}
