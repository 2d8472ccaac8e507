import type { ReactElement } from 'react';
import { describeUndo } from '../../core/rules/proof/undo-words.js';
import { api, at } from '../data/client.js';
import { useRead } from '../data/queries.js';
import type { UndoPreview } from '../data/types.js';
import { SeverityBadge } from '../ui/badges.js';
import { FormDialog, Opener, type Closable } from '../ui/dialog.js';
import { Loaded, Notice } from '../ui/states.js';
import { Table, type Columns } from '../ui/table.js';
import { number, words } from '../ui/words.js';

const COLUMNS: Columns<UndoPreview['findings'][number]> = {
  Severity: ({ severity }) => <SeverityBadge severity={severity} />,
  Finding: ({ title }) => title,
  Now: ({ from }) => words(from),
  Afterwards: ({ to }) => words(to ?? 'removed'),
};

function Effects({ preview }: { preview: UndoPreview }): ReactElement {
  const { obstacle, findings, removed, restored } = preview;
  if (obstacle) return <Notice tone="warning">{obstacle}</Notice>;
  const unlisted = removed + restored - findings.length;
  return (
    <>
      <p>{describeUndo(preview).join(' ')} What people have decided since then stands.</p>
      {findings.length > 0 && <Table label="Findings that change" columns={COLUMNS} rows={findings} />}
      {unlisted > 0 && <p className="muted">And {number(unlisted)} more.</p>}
    </>
  );
}

function UndoDialog({ id, onClose }: Closable & { id: string }): ReactElement {
  const path = at`/scans/${id}/undo`;
  const query = useRead<UndoPreview>(path, undefined, { fresh: true });
  return (
    <FormDialog
      title="Undo this scan?"
      submit="Undo"
      danger
      wide
      disabled={query.data?.obstacle !== null}
      onSubmit={() => api.post(path)}
      onClose={onClose}
    >
      <Loaded query={query}>{(preview) => <Effects preview={preview} />}</Loaded>
    </FormDialog>
  );
}

export function UndoButton({ id }: { id: string }): ReactElement {
  return (
    <Opener label="Undo" name="Undo this scan">
      {(close) => <UndoDialog id={id} onClose={close} />}
    </Opener>
  );
}
