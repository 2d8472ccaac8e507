import type { ReactElement, ReactNode } from 'react';
import { Link } from 'react-router';
import { roleMay } from '../../core/rules/access.js';
import { useMay } from '../app/session.js';
import { api, at } from '../data/client.js';
import { usePeople } from '../data/people.js';
import { useRead } from '../data/queries.js';
import type { Channel, Page, Report, View } from '../data/types.js';
import { Dialog, type Closable } from '../ui/dialog.js';
import { Check, Fieldset, Input, Row, Select } from '../ui/fields.js';
import { Form, type Values } from '../ui/form.js';
import { Empty, Loaded } from '../ui/states.js';
import { words } from '../ui/words.js';
import { FORMATS } from './formats.js';
import { ScheduleFields, scheduleOf } from './schedule.js';

type Recipient = Pick<Channel, 'id' | 'name' | 'type' | 'enabled'>;

interface ReportDialogProps extends Closable {
  report?: Report;
  /** The id of the saved view to start from. */
  view?: string;
}

export function ReportDialog({ report, view = report?.view.id, onClose }: ReportDialogProps): ReactElement {
  const views = useRead<Page<View>>('/views', { limit: 500 });
  const recipients = useRead<Page<Recipient>>('/report-channels');
  const isAdmin = useMay('administer');
  const heirs = usePeople().filter(({ id, role }) => id !== report?.owner.id && roleMay(role, 'change'));
  const save = (values: Values): Promise<unknown> => {
    const fields = {
      ...values.texts('name', 'view', 'format', 'owner'),
      channels: values.all('channels'),
      schedule: scheduleOf(values),
    };
    return report ? api.patch(at`/reports/${report.id}`, fields) : api.post('/reports', fields);
  };
  const form = (offered: View[], channels: Recipient[]): ReactNode => {
    // Someone else's report may use a view that is private to them.
    const choices = new Map([...(report ? [report.view] : []), ...offered].map(({ id, name }) => [id, name]));
    if (choices.size === 0)
      return (
        <Empty title="A report starts from a saved view">
          Filter <Link to="/findings">the findings</Link>, and choose “Save this view” under Views.
        </Empty>
      );
    return (
      <Form submit="Save report" done="The report is saved." onSubmit={save} onDone={onClose} onCancel={onClose}>
        <Input label="Name" name="name" defaultValue={report?.name} required autoFocus />
        <Row>
          <Select label="Saved view" name="view" choices={[...choices]} defaultValue={view} />
          <Select label="Format" name="format" choices={FORMATS} defaultValue={report?.format ?? 'pdf'} />
        </Row>
        {report && isAdmin && (
          <Select
            label="Owner"
            name="owner"
            choices={[['', report.owner.name], ...heirs.map(({ id, email }) => [id, email] as const)]}
            hint="It runs in their name."
          />
        )}
        <ScheduleFields schedule={report?.schedule} />
        <Fieldset legend="Deliver to">
          {channels.map(({ id, name, type, enabled }) => (
            <Check
              key={id}
              label={name}
              hint={enabled ? words(type) : `${words(type)}, disabled`}
              name="channels"
              value={id}
              defaultChecked={report?.channels.some((channel) => channel.id === id)}
            />
          ))}
          <small>
            Every run can be downloaded here. An admin adds email, chat and webhook channels under Organization.
          </small>
        </Fieldset>
      </Form>
    );
  };
  return (
    <Dialog title={report ? `Edit ${report.name}` : 'New report'} onClose={onClose}>
      <Loaded query={views}>
        {({ items }) => <Loaded query={recipients}>{(channels) => form(items, channels.items)}</Loaded>}
      </Loaded>
    </Dialog>
  );
}
