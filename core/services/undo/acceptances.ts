import { hash } from 'node:crypto';
import type { Organisation } from '../../rules/access.js';
import type { Standing } from '../../rules/lifecycle.js';
import type { AcceptanceRecord } from '../../store/models/acceptances.js';
import type { Session } from '../../store/store.js';
import { arm, saveAcceptance } from '../acceptances/arming.js';
import type { Context } from '../context.js';
import { workflowId } from '../outbox.js';

/** The acceptances that findings return to. */
export class ReturningAcceptances {
  private readonly revived = new Map<string, AcceptanceRecord>();

  constructor(private readonly org: Organisation) {}

  /** Returns the standing to store. If its acceptance was renewed without it, it gets one of its own that ends as it did. */
  admit(standing: Standing, acceptance: AcceptanceRecord): Standing {
    const { expires_at, justification } = standing;
    if (expires_at && expires_at.getTime() !== acceptance.expires_at.getTime()) {
      const _id = hash('sha256', `${acceptance._id} ${expires_at.getTime()}`).slice(0, 24);
      const workflow_id = workflowId('acceptance', this.org, _id);
      this.revived.set(_id, { ...acceptance, _id, workflow_id, status: 'active', expires_at, justification });
      return { ...standing, acceptance: _id };
    }
    if (acceptance.status === 'closed')
      this.revived.set(acceptance._id, { ...acceptance, status: expires_at ? 'active' : 'expired' });
    return standing;
  }

  async write(context: Context, session: Session): Promise<void> {
    for (const acceptance of this.revived.values()) {
      await saveAcceptance(context, this.org, acceptance, session);
      if (acceptance.status === 'active') await arm(context, this.org, acceptance, session, 'changed');
    }
  }
}
