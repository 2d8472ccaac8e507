import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, useState, type ReactElement, type ReactNode } from 'react';
import { useMay } from '../app/session.js';
import type { Params } from '../data/client.js';
import type { FindingSummary, Group, Page } from '../data/types.js';
import type { Decision, Triage } from '../finding/triage.js';
import { Notice } from '../ui/states.js';
import { toast } from '../ui/toasts.js';
import { number } from '../ui/words.js';
import { useInboxAddress } from './address.js';
import { lineCount, MOST_LINES, placeOf, useLines, type Part } from './lines.js';
import { FindingCells, GroupCell, HeadingRow } from './rows.js';
import { idsOf, type Selection } from './selection.js';
import { useShortcuts } from './shortcuts.js';

const LINE_PX = 48;
const HEADING_PX = 34;
/** With more findings than this, groups start closed, or the first would hide the others. */
const OPEN_GROUPS_UP_TO = 100;

interface ListProps {
  firstPage: Page<FindingSummary>;
  groups?: Page<Group>;
  selection: Selection;
  triage: Triage;
}

function groupValue({ id, key }: Group): string {
  return id ?? key ?? 'none';
}

export function FindingList({ firstPage, groups, selection, triage }: ListProps): ReactElement {
  const { filters, sorting, grouping, open, change } = useInboxAddress();
  const mayTriage = useMay('change');
  const params = { ...filters, ...sorting };
  const [toggled, setToggled] = useState<Map<string, boolean>>(new Map());
  const isOpen = (group: Group): boolean => toggled.get(groupValue(group)) ?? firstPage.count <= OPEN_GROUPS_UP_TO;
  const toggle = (group: Group): void => setToggled(new Map(toggled).set(groupValue(group), !isOpen(group)));
  const parts: Part[] = groups?.items.map((group) => ({
    group,
    params: { ...params, [grouping ?? '']: groupValue(group) },
    shown: isOpen(group) ? group.count : 0,
  })) ?? [{ params, shown: firstPage.count }];
  const count = Math.min(lineCount(parts), MOST_LINES);

  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_PX,
    overscan: 10,
    scrollMargin: HEADING_PX,
    scrollPaddingStart: HEADING_PX,
  });
  const visible = virtualizer.getVirtualItems();
  const [wantedLine, setLine] = useState(-1);
  const line = Math.min(wantedLine, count - 1);
  const { findingAt, failure } = useLines(parts, [line, ...visible.map(({ index }) => index)], firstPage);

  const scope = JSON.stringify(params);
  useEffect(() => {
    scroller.current?.scrollTo(0, 0);
    setLine(-1);
  }, [scope]);

  const wantsFocus = useRef(false);
  useEffect(() => {
    const control = scroller.current?.querySelector<HTMLElement>('.current [data-current]');
    if (!wantsFocus.current || !control) return;
    wantsFocus.current = false;
    control.focus({ preventScroll: true });
  });

  const show = (index: number): void => {
    const [finding, group] = [findingAt(index), placeOf(parts, index)?.part.group];
    setLine(index);
    if (finding) change({ open: finding.id }, { replace: open !== undefined });
    else if (group) toggle(group);
  };
  const step = (by: number): void => {
    // When the open finding has left the list, the next one already stands in its place.
    const hasLeft = open && by > 0 && line >= 0 && (findingAt(line)?.id ?? open) !== open;
    const next = Math.max(0, Math.min(count - 1, hasLeft ? line : line + by));
    wantsFocus.current = true;
    setLine(next);
    virtualizer.scrollToIndex(next);
    if (open && findingAt(next)) show(next);
  };
  const selectMany = (within: Params, offset: number, length: number): void =>
    void idsOf(within, offset, length).then(
      (ids) => selection.set(ids, true),
      (error: unknown) => toast((error as Error).message, 'error'),
    );
  const select = (index: number, isRange = false): void => {
    const [from, to, id] = [placeOf(parts, line), placeOf(parts, index), findingAt(index)?.id];
    setLine(index);
    if (isRange && from && from.part === to?.part && from.position >= 0)
      selectMany(to.part.params, Math.min(from.position, to.position), Math.abs(from.position - to.position) + 1);
    else if (id) selection.set([id], !selection.has(id));
  };
  const decide = (decision: Decision) => (): void => {
    const current = open ?? findingAt(line)?.id;
    const ids = selection.ids.length > 0 ? selection.ids : current && [current];
    if (ids) triage.start(decision, ids);
  };
  useShortcuts({
    j: () => step(1),
    k: () => step(-1),
    o: () => show(line),
    ...(mayTriage && {
      x: () => select(line),
      m: decide('mute'),
      a: decide('accept'),
      r: decide('resolve'),
      u: decide('reopen'),
      i: decide('take'),
    }),
  });

  const cells = (index: number): ReactNode => {
    const [place, finding] = [placeOf(parts, index), findingAt(index)];
    const group = place?.position === -1 ? place.part.group : undefined;
    if (group) return <GroupCell group={group} isOpen={isOpen(group)} onToggle={() => show(index)} />;
    if (!finding) return <div role="cell" className="cell-group skeleton" aria-label="Loading" />;
    return (
      <FindingCells
        key={finding.id}
        finding={finding}
        isSelected={mayTriage ? selection.has(finding.id) : undefined}
        onSelect={({ shiftKey }) => select(index, shiftKey)}
        onOpen={() => show(index)}
      />
    );
  };
  const classOf = (index: number): string => {
    const id = findingAt(index)?.id ?? '';
    const isCurrent = open && id ? id === open : index === line;
    return `line${isCurrent ? ' current' : ''}${selection.has(id) ? ' selected' : ''}`;
  };
  const hasSelection = selection.ids.length > 0;
  const selectAll = (
    <label>
      <input
        type="checkbox"
        aria-label="Select all"
        checked={hasSelection}
        ref={(box) => {
          if (box) box.indeterminate = hasSelection && selection.ids.length < firstPage.count;
        }}
        onChange={() => (hasSelection ? selection.clear() : selectMany(params, 0, firstPage.count))}
      />
    </label>
  );
  return (
    <>
      {failure && (
        <Notice tone="error">
          {failure.error.message}{' '}
          <button className="small" onClick={failure.refetch}>
            Try again
          </button>
        </Notice>
      )}
      <div ref={scroller} className="lines" role="table" aria-label="Findings" aria-rowcount={count + 1}>
        <HeadingRow selectAll={mayTriage ? selectAll : undefined} />
        <div role="rowgroup" style={{ height: virtualizer.getTotalSize() }}>
          {visible.map(({ index, start }) => (
            <div
              key={index}
              role="row"
              aria-rowindex={index + 2}
              className={classOf(index)}
              style={{ top: start - HEADING_PX, height: LINE_PX }}
            >
              {cells(index)}
            </div>
          ))}
        </div>
      </div>
      {(groups?.has_more || count === MOST_LINES) && (
        <p className="list-end muted">
          Only the first {groups?.has_more ? `${number(groups.items.length)} groups` : number(count)} are listed. Narrow
          the filters to see the others.
        </p>
      )}
    </>
  );
}
