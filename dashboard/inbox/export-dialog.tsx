import { useState, type ReactElement } from 'react';
import { Link } from 'react-router';
import { api, apiUrl, withParams } from '../data/client.js';
import { useRead } from '../data/queries.js';
import type { Export } from '../data/types.js';
import { FORMATS } from '../reports/formats.js';
import { Tags } from '../ui/badges.js';
import { FormDialog, type Closable } from '../ui/dialog.js';
import { Select } from '../ui/fields.js';
import { Notice } from '../ui/states.js';
import { counted } from '../ui/words.js';
import { useInboxAddress } from './address.js';
import { chipsOf } from './chips.js';

export function ExportDialog({ onClose }: Closable): ReactElement {
  const { filters, sorting, view } = useInboxAddress();
  const [format, setFormat] = useState('csv');
  const scope = { ...filters, format };
  const { data: preview, error } = useRead<Export>('/exports/preview', scope);
  const obstacle = error?.message ?? preview?.obstacle;
  const download = async (): Promise<void> => {
    // A link cannot show why it failed, so what can go wrong is found out first.
    const { obstacle: refusal } = await api.get<Export>('/exports/preview', scope);
    if (refusal) throw new Error(refusal);
    // The browser streams the file to disk, however large it is.
    const href = apiUrl('/exports/download', { ...scope, ...sorting });
    Object.assign(document.createElement('a'), { href, download: '' }).click();
  };
  return (
    <FormDialog
      title="Export findings"
      submit="Download"
      done="Your download has started."
      disabled={Boolean(obstacle)}
      onSubmit={download}
      onClose={onClose}
    >
      <Select label="Format" choices={FORMATS} value={format} onChange={({ target }) => setFormat(target.value)} />
      <p aria-live="polite">{preview ? `${counted(preview.count, 'finding')}, with secrets masked.` : 'Counting…'}</p>
      <Tags tags={chipsOf(filters).map(({ text }) => text)} />
      {preview?.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      {obstacle && <Notice tone="error">{obstacle}</Notice>}
      <p className="muted">
        To get this regularly, save the view and <Link to={withParams('/reports', { view })}>schedule a report</Link>.
      </p>
    </FormDialog>
  );
}
