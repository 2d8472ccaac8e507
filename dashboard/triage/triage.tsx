import { GroupTicketButton } from '../tickets/group-ticket.js';
import { BellOff, Check, RotateCcw, ShieldCheck } from 'lucide-react';
import { useState, type ComponentType, type ReactElement, type ReactNode } from 'react';
import { plural } from '../../core/common/text.js';
import type { State } from '../../core/common/vocabulary.js';
import { useSession } from '../app/session.js';
import { api, encodedPath } from '../data/client.js';
import { followWhile, useAction } from '../data/queries.js';
import type { BulkChangeResult } from '../data/types.js';
import { FormDialog } from '../ui/dialog.js';
import { FormValues } from '../ui/form.js';
import { Popover } from '../ui/popover.js';
import { toast } from '../ui/toasts.js';
import * as fields from './decision-fields.js';
import { usePreviewFix } from '../fixes/preview-fix.js';

interface Action {
  verb: string;
  past: string;
  /** What the decision asks for. Without fields, it is made at once. */
  Fields?: ComponentType;
  change: (values: FormValues, me: string) => object;
}

function texts(...names: string[]): Action['change'] {
  return (values) => values.texts(...names);
}

const ACTIONS = {
  mute: { verb: 'Mute', past: 'Muted', Fields: fields.MuteFields, change: texts('status', 'justification') },
  accept: {
    verb: 'Accept',
    past: 'Accepted',
    Fields: fields.AcceptFields,
    change: texts('status', 'justification', 'expires_at', 'reviewer'),
  },
  resolve: { verb: 'Resolve', past: 'Resolved', change: () => ({ status: 'resolved' }) },
  reopen: { verb: 'Reopen', past: 'Reopened', change: () => ({ status: 'open' }) },
  begin: { verb: 'Mark in progress', past: 'Started on', change: () => ({ status: 'in_progress' }) },
  take: { verb: 'Assign to me', past: 'Assigned', change: (_, me) => ({ assignee: me }) },
  assign: {
    verb: 'Assign',
    past: 'Assigned',
    Fields: fields.RequiredAssigneeField,
    change: texts('assignee'),
  },
  unassign: { verb: 'Unassign', past: 'Unassigned', change: () => ({ assignee: null }) },
  tag: {
    verb: 'Tag',
    past: 'Tagged',
    Fields: fields.TagFields,
    change: (values) => ({ add_tags: values.list('add_tags'), remove_tags: values.list('remove_tags') }),
  },
  due: {
    verb: 'Reschedule',
    past: 'Rescheduled',
    Fields: fields.DueField,
    change: (values) => ({ due_at: values.text('due_at') ?? null }),
  },
  rate: {
    verb: 'Re-rate',
    past: 'Re-rated',
    Fields: fields.SeverityFields,
    change: (values) => (values.text('severity') ? values.texts('severity', 'severity_reason') : { severity: null }),
  },
  comment: { verb: 'Comment on', past: 'Commented on', Fields: fields.CommentField, change: texts('comment') },
} satisfies Record<string, Action>;
export type Decision = keyof typeof ACTIONS;

/** By their ids, or a whole group by its filter. */
type Findings = string[] | { filter: object; count: number };

async function changeAll(findings: Findings, change: object): Promise<number> {
  const which = Array.isArray(findings) ? { ids: findings } : { filter: findings.filter };
  const begun = await api.post<BulkChangeResult>('/findings/bulk', { ...which, ...change, apply_to: 'weakness' });
  if (begun.id) toast(`Changing ${plural(begun.matched, 'finding')}. That goes on if you leave this page.`);
  const result = await followWhile(
    begun,
    ({ status }) => status === 'running',
    ({ id }) => encodedPath`/bulk-changes/${id ?? ''}`,
  );
  if (result.error) throw new Error(result.error);
  return result.changed;
}

export interface Triage {
  start: (decision: Decision, findings: Findings) => void;
  /** To be rendered by whoever holds the triage. */
  dialog: ReactNode;
}

interface Pending {
  action: Action;
  findings: Findings;
}

export function useTriage(onDone?: () => void): Triage {
  const me = useSession().user.email;
  const [asking, setAsking] = useState<Pending>();
  const apply = async ({ action, findings }: Pending, values = new FormValues(new FormData())): Promise<void> => {
    const changed = await changeAll(findings, action.change(values, me));
    toast(changed > 0 ? `${action.past} ${plural(changed, 'finding')}.` : 'Nothing needed changing.');
    onDone?.();
  };
  const atOnce = useAction((pending: Pending) => apply(pending));
  const Fields = asking?.action.Fields;
  return {
    start(decision, findings) {
      const action: Action = ACTIONS[decision];
      if (action.Fields) setAsking({ action, findings });
      else atOnce.mutate({ action, findings });
    },
    dialog: asking && Fields && (
      <FormDialog
        title={`${asking.action.verb} ${plural(Array.isArray(asking.findings) ? asking.findings.length : asking.findings.count, 'finding')}`}
        submit={asking.action.verb.replace(/ on$/, '')}
        onSubmit={(values) => apply(asking, values)}
        onClose={() => setAsking(undefined)}
      >
        <Fields />
      </FormDialog>
    ),
  };
}

const PRIMARY_ACTIONS = [
  { decision: 'resolve', to: 'RESOLVED', Icon: Check },
  { decision: 'mute', to: 'MUTED', Icon: BellOff },
  { decision: 'accept', to: 'ACCEPTED', Icon: ShieldCheck },
  { decision: 'reopen', to: 'NEW', Icon: RotateCcw },
] as const;
const SECONDARY_ACTIONS: [Decision, string][] = [
  ['begin', 'Mark in progress'],
  ['take', 'Assign to me'],
  ['assign', 'Assign…'],
  ['unassign', 'Unassign'],
  ['tag', 'Change tags…'],
  ['due', 'Set a due date…'],
  ['rate', 'Override the severity…'],
  ['comment', 'Comment…'],
];

interface ButtonsProps {
  triage: Triage;
  findings: string[];
  /** Of a single finding. The button that would leave it there is left out. */
  state?: State;
  /** Further buttons, before the menu. */
  children?: ReactNode;
}

export function TriageButtons({ triage, findings: ids, state, children }: ButtonsProps): ReactElement {
  const preview = usePreviewFix();
  return (
    <>
      {PRIMARY_ACTIONS.filter(({ to }) => to !== state).map(({ decision, Icon }) => (
        <button key={decision} onClick={() => triage.start(decision, ids)}>
          <Icon />
          {ACTIONS[decision].verb}
        </button>
      ))}
      {children}
      {!state && <GroupTicketButton findings={{ ids }} />}
      <Popover label="More">
        {(close) => (
          <div className="choices" onClick={close}>
            {SECONDARY_ACTIONS.map(([decision, label]) => (
              <button key={decision} onClick={() => triage.start(decision, ids)}>
                {label}
              </button>
            ))}
            {!state && <button onClick={() => preview.mutate(ids)}>Preview a fix</button>}
          </div>
        )}
      </Popover>
    </>
  );
}
