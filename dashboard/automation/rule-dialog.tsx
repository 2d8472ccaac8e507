import { useState, type ReactElement } from 'react';
import { RULE_FILTERS } from '../../core/common/vocabulary.js';
import { api, encodedPath } from '../data/client.js';
import { followWhile, useAction } from '../data/queries.js';
import type { FindingSummary, Rule } from '../data/types.js';
import type { UrlValues } from '../data/url-state.js';
import { chipsOf } from '../inbox/chips.js';
import { ExpiryFields, RequiredAssigneeField } from '../triage/decision-fields.js';
import { Tags, WORST_FIRST } from '../ui/badges.js';
import { DialogButton, FormDialog, type Closable } from '../ui/dialog.js';
import { Fieldset, Input, Row, Select, TextArea } from '../ui/fields.js';
import type { FormValues } from '../ui/form.js';
import { toast } from '../ui/toasts.js';
import { Preview } from './preview.js';

const EFFECTS = [
  ['muted', 'Mute'],
  ['false_positive', 'Mute as a false positive'],
  ['accepted', 'Accept'],
  ['assignee', 'Assign'],
  ['severity', 'Override the severity'],
  ['add_tags', 'Add tags'],
] as const;
type Effect = (typeof EFFECTS)[number][0];

const MATCH_FIELDS: Record<string, string>[] = [
  { advisory: 'Advisory', package: 'Package' },
  { rule: 'Scanner’s rule', path: 'Path' },
  { application: 'Applications', config: 'Configs' },
];
const EDITABLE = MATCH_FIELDS.flatMap(Object.keys);

/** The narrowest rule that is likely to be meant. Clearing a field widens it. */
function filtersOf({
  cve_id,
  rule_id,
  category,
  package: dependency,
  resource,
  application,
  config,
}: FindingSummary): UrlValues {
  const owner: UrlValues = application ? { application } : { config };
  if (dependency) return { advisory: cve_id ?? rule_id ?? '', package: dependency.name, ...owner };
  return { ...(rule_id ? { rule: rule_id } : { category }), path: resource.file ?? '', ...owner };
}

function EffectFields({ effect }: { effect: Effect }): ReactElement {
  return (
    <>
      {effect === 'assignee' && <RequiredAssigneeField />}
      {effect === 'add_tags' && <Input label="Tags" name="add_tags" hint="Separated by commas." required />}
      {effect === 'severity' && <Select label="Severity" name="severity" choices={WORST_FIRST} />}
      {effect !== 'assignee' && effect !== 'add_tags' && (
        <TextArea label="Justification" name="justification" rows={2} required />
      )}
      {effect === 'accepted' ? (
        <ExpiryFields noReviewer="The approvers" />
      ) : (
        <Input
          label="Expires on"
          name="expires_at"
          type="date"
          hint="Leave it empty to keep the rule until it is deleted."
        />
      )}
    </>
  );
}

function effectOf(effect: Effect, values: FormValues): object {
  if (effect === 'assignee') return values.texts('assignee');
  if (effect === 'add_tags') return { add_tags: values.list('add_tags') };
  if (effect === 'severity')
    return { severity: values.text('severity'), severity_reason: values.text('justification') };
  return { status: effect, ...values.texts('justification', 'reviewer') };
}

/** The first submit shows what the rule would touch, and the second saves the very rule that was shown. */
export function RuleDialog({ filters, onClose }: Closable & { filters: UrlValues }): ReactElement {
  const [effect, setEffect] = useState<Effect>('muted');
  const [shown, setShown] = useState<object>();
  // As an action, so that the findings on screen are read again when it ends.
  const follow = useAction((saved: Rule) =>
    followWhile(
      saved,
      ({ applying }) => applying,
      ({ id }) => encodedPath`/rules/${id}`,
    ),
  );
  const fixed = Object.fromEntries(
    Object.entries(filters).filter(
      ([name]) => RULE_FILTERS.some((known) => known === name) && !EDITABLE.includes(name),
    ),
  );
  const submit = async (values: FormValues): Promise<void> => {
    const rule = {
      ...values.texts('name', 'expires_at'),
      match: { ...fixed, ...values.texts(...EDITABLE) },
      set: effectOf(effect, values),
    };
    if (!shown) {
      setShown(rule);
      return;
    }
    const saved = await api.post<Rule>('/rules', shown);
    toast(saved.applying ? 'The rule is saved, and is still changing findings.' : 'The rule is saved.');
    if (saved.applying) follow.mutate(saved);
    onClose();
  };
  return (
    <FormDialog
      title="Make a rule"
      submit={shown ? 'Save rule' : 'Preview'}
      wide
      onSubmit={submit}
      onDone={() => undefined}
      onClose={onClose}
    >
      <div className="form" onChange={() => setShown(undefined)}>
        <Input label="Name" name="name" maxLength={200} required />
        <Fieldset legend="For open findings that match all of">
          {MATCH_FIELDS.map((row, index) => (
            <Row key={index}>
              {Object.entries(row).map(([name, label]) => (
                <Input
                  key={name}
                  label={label}
                  name={name}
                  defaultValue={filters[name]}
                  placeholder={name === 'path' ? 'Any, or such as test/**' : 'Any'}
                />
              ))}
            </Row>
          ))}
          <Tags tags={chipsOf(fixed).map(({ text }) => text)} />
        </Fieldset>
        <Select
          label="Action"
          choices={EFFECTS}
          value={effect}
          onChange={({ target }) => setEffect(target.value as Effect)}
        />
        <EffectFields effect={effect} />
      </div>
      {shown && <Preview rule={shown} />}
    </FormDialog>
  );
}

export function NewRuleButton({
  label,
  finding,
  filters = {},
}: {
  label: string;
  finding?: FindingSummary;
  filters?: UrlValues;
}): ReactElement {
  return (
    <DialogButton label={label}>
      {(close) => <RuleDialog filters={finding ? filtersOf(finding) : filters} onClose={close} />}
    </DialogButton>
  );
}
