import type { ReactElement, ReactNode } from 'react';
import { Link } from 'react-router';
import { useMay } from '../app/session.js';
import { api, at, withParams } from '../data/client.js';
import { useAction, useRead } from '../data/queries.js';
import type { Config, Connection, Page } from '../data/types.js';
import { useUrlState } from '../data/url-state.js';
import { inboxPath } from '../inbox/address.js';
import { Confirm, FormDialog, Opener, type Closable } from '../ui/dialog.js';
import { Check, Input, Row, Select } from '../ui/fields.js';
import { UrlSelect } from '../ui/filters.js';
import type { Values } from '../ui/form.js';
import { Empty, Loaded } from '../ui/states.js';
import { PagedTable, type Columns } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { ScansFrame } from './frame.js';

const ABSENCE = [
  ['', 'Fixed where the report shows that'],
  ['true', 'Also fixed when an agent reports'],
  ['false', 'Never fixed by that'],
] as const;
const SHOWN = [
  ['', 'In use'],
  ['true', 'Archived'],
] as const;

function ConfigDialog({ config, onClose }: Closable & { config?: Config }): ReactElement {
  const connections = useRead<Page<Connection>>('/connections', { limit: 500 });
  const save = (values: Values): Promise<unknown> => {
    const texts = ['branch', 'repository', 'directory', 'tracker', 'cluster'].map(
      (name) => [name, values.text(name) ?? null] as const,
    );
    const [absence, images] = [values.text('absence_closes'), values.list('images')];
    const settings = {
      ...Object.fromEntries(texts),
      images: images.length > 0 ? images : null,
      absence_closes: absence ? absence === 'true' : null,
      trust_suppressions: values.flag('trust_suppressions'),
    };
    return config
      ? api.patch(at`/configs/${config.name}`, settings)
      : api.post('/configs', { name: values.text('name'), ...settings });
  };
  const choose = (name: 'repository' | 'tracker', label: string, among: Connection[]): ReactElement => (
    <Select
      label={label}
      name={name}
      choices={[['', 'None'], ...among.map((connection) => [connection.id, connection.name] as const)]}
      defaultValue={config?.[name] ?? undefined}
    />
  );
  return (
    <FormDialog
      title={config ? `Edit ${config.name}` : 'New config'}
      submit="Save"
      done="Saved."
      disabled={!connections.data}
      onSubmit={save}
      onClose={onClose}
    >
      {!config && <Input label="Name" name="name" required />}
      <Row>
        <Input label="Branch" name="branch" defaultValue={config?.branch ?? ''} placeholder="main or master" />
        <Input
          label="Directory"
          name="directory"
          defaultValue={config?.directory ?? ''}
          placeholder="Where the scanner ran"
        />
      </Row>
      <Loaded query={connections}>
        {({ items }) => (
          <Row>
            {choose(
              'repository',
              'Repository for fixes',
              items.filter(({ provider }) => provider !== 'jira'),
            )}
            {choose('tracker', 'Tracker for tickets', items)}
          </Row>
        )}
      </Loaded>
      <Row>
        <Input label="Cluster" name="cluster" defaultValue={config?.cluster ?? ''} />
        <Input label="Images that it builds" name="images" defaultValue={config?.images.join(', ')} />
      </Row>
      <Select
        label="A finding that a scan leaves out is"
        name="absence_closes"
        choices={ABSENCE}
        defaultValue={String(config?.absence_closes ?? '')}
      />
      <Check
        label="Mute what the scanner itself suppressed"
        name="trust_suppressions"
        defaultChecked={config?.trust_suppressions ?? true}
      />
    </FormDialog>
  );
}

function ConfigButtons({ config }: { config: Config }): ReactNode {
  const { name, archived } = config;
  const archive = (isArchived: boolean): Promise<unknown> => api.patch(at`/configs/${name}`, { archived: isArchived });
  const restore = useAction(() => archive(false), 'The config is in use again.');
  if (!useMay('change')) return null;
  if (archived)
    return (
      <button className="small" aria-label={`Restore ${name}`} onClick={() => restore.mutate()}>
        Restore
      </button>
    );
  return (
    <>
      <Opener label="Edit" name={`Edit ${name}`} className="small">
        {(close) => <ConfigDialog config={config} onClose={close} />}
      </Opener>
      <Confirm verb="Archive" subject={name} act={() => archive(true)} done="The config is archived.">
        It takes no more scans, and its findings leave the inboxes. Nothing is deleted, and you can restore it.
      </Confirm>
    </>
  );
}

const COLUMNS: Columns<Config> = {
  Config: ({ name }) => <Link to={inboxPath({ config: name })}>{name}</Link>,
  Branch: ({ branch }) => branch ?? <span className="muted">main or master</span>,
  Fixes: ({ repository }) => (repository ? 'Repository connected' : <span className="muted">No repository</span>),
  Created: ({ created_at }) => <Time at={created_at} />,
  Actions: (config) => (
    <>
      <Link to={withParams('/scans', { config: config.name })}>Scans</Link>
      <ConfigButtons config={config} />
    </>
  ),
};

export default function Configs(): ReactElement {
  const [{ archived = 'false' }] = useUrlState();
  const create = useMay('change') && <Opener label="New config">{(close) => <ConfigDialog onClose={close} />}</Opener>;
  return (
    <ScansFrame actions={create}>
      <div className="toolbar">
        <UrlSelect label="Show" name="archived" choices={SHOWN} />
      </div>
      <PagedTable
        label="Scan configs"
        path="/configs"
        params={{ archived }}
        columns={COLUMNS}
        empty={
          <Empty title="No configs here">
            A config names something that you scan again and again. The first upload makes it.
          </Empty>
        }
      />
    </ScansFrame>
  );
}
