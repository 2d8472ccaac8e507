import { Name, Note } from '../../../core/rules/input.js';
import { Refusal } from '../../../core/rules/refusal.js';
import { stateOf } from '../../../core/rules/vocabulary.js';
import { StatusOrState } from '../../../core/services/findings/edits.js';
import { getFinding } from '../../../core/services/findings/read.js';
import { changeFindings } from '../../../core/services/findings/triage.js';
import { defineTool } from '../tool.js';
import { addressedFinding, FindingAddress } from './parameters.js';
import { WorkflowState } from './workflow-search.js';

export const findingUpdateStatus = defineTool({
  name: 'svc_finding_update_status',
  title: "Change a finding's status",
  description:
    "Set a finding's status, and optionally its assignee. muted and false_positive need notes. accepted and wont_fix last a year and are then reviewed. fixed is stored as resolved until a re-test confirms it.",
  access: 'write',
  effect: { destructive: true, idempotent: true },
  input: FindingAddress.required({ finding_type: true }).extend({
    status: StatusOrState,
    assignee: Name.nullish(),
    notes: Note.optional().describe("Why. It goes into the finding's history"),
  }),
  output: WorkflowState,
  textLimit: 160,
  async run({ status, assignee, notes, ...address }, { context, actor }) {
    const { id } = await addressedFinding(context, actor, address);
    if (stateOf(status) === 'MUTED' && !notes) throw new Refusal('invalid', 'notes: is required to mute a finding');
    await changeFindings(context, actor, [id], { status, assignee, justification: notes });
    return getFinding(context, actor, id);
  },
});
