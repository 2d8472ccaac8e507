import { useState, type ReactElement, type ReactNode } from 'react';
import { useSession } from '../app/session.js';
import { api } from '../data/client.js';
import { useRead } from '../data/queries.js';
import type { Sweep } from '../data/types.js';
import { Confirm } from '../ui/dialog.js';
import { Input } from '../ui/fields.js';
import { Form } from '../ui/form.js';
import { Facts, Section } from '../ui/layout.js';
import { WorkflowLink } from '../ui/links.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { fileSize, number } from '../ui/words.js';

function due({ cutoff, items, file_bytes, orphaned_uploads, held_findings }: Sweep): ReactNode {
  const facts = {
    'Older than': <Time at={cutoff} exact />,
    Screenshots: number(items.screenshot),
    Responses: number(items.response),
    Traces: number(items.trace),
    'Exfiltrated data': number(items.exfiltrated),
    'Size of the files': fileSize(file_bytes),
    'Unclaimed uploads': number(orphaned_uploads),
    'Findings on hold': number(held_findings),
  };
  return <Facts facts={facts} />;
}

export function Retention(): ReactElement {
  const { org } = useSession();
  const [workflow, setWorkflow] = useState<string>();
  const preview = useRead<Sweep>('/retention/preview', undefined, { everyMs: workflow ? 5000 : undefined });
  const sweep = async (): Promise<void> =>
    setWorkflow((await api.post<{ workflow_id: string }>('/retention/sweep')).workflow_id);
  const actions = (
    <>
      {workflow && <WorkflowLink id={workflow} />}
      <Confirm verb="Sweep" subject="now" act={sweep} done="The sweep has started.">
        Evidence and reports past the retention period are deleted for good.
      </Confirm>
    </>
  );
  return (
    <div className="narrow stack">
      <Section title="Retention period" boxed>
        <Form
          submit="Save"
          done="Saved."
          onSubmit={(values) => api.patch('/org', { retention_days: values.number('retention_days') })}
        >
          <Input
            label="Days to keep evidence"
            name="retention_days"
            type="number"
            step="any"
            defaultValue={org.retention_days}
            hint="A daily sweep removes older evidence and reports. A finding keeps its request, narrative and history."
            required
          />
        </Form>
      </Section>
      <Section title="What a sweep would remove now" boxed actions={actions}>
        <Loaded query={preview}>{due}</Loaded>
      </Section>
    </div>
  );
}
