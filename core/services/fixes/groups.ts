import type { Actor } from '../../rules/access.js';
import { shortName } from '../../rules/branch.js';
import { groupBy } from '../../rules/grouping.js';
import { found, Refusal } from '../../rules/refusal.js';
import { unique } from '../../rules/text.js';
import { type Product, stateOf } from '../../rules/vocabulary.js';
import type { FixRecord } from '../../store/models/fixes.js';
import type { Context } from '../context.js';
import { visibleTo } from '../findings/filter.js';
import { NOT_IN_SUMMARY } from '../findings/view.js';
import { fixObstacle } from './availability.js';

/** The findings of one branch of one repository. */
export type Group = Pick<FixRecord, 'connection' | 'branch' | 'findings' | 'products'>;

export async function groupsOf({ store }: Context, actor: Actor, ids: string[]): Promise<Group[]> {
  const org = actor.org.id;
  const findings = await store.findings.find({ ...visibleTo(actor), _id: { $in: ids } }, NOT_IN_SUMMARY).lean();
  const [connections, configs, scopes] = await Promise.all([
    store.connections.find({ org }, 'check').lean(),
    store.configs.find({ org, _id: { $in: findings.map(({ config }) => config) } }).lean(),
    store.scopes.find({ org, _id: { $in: findings.map(({ scope }) => scope) } }).lean(),
  ]);
  const members = unique(ids)
    .sort()
    .map((id): { id: string; product: Product; connection: string; branch?: string } => {
      const subject = ids.length === 1 ? 'The finding' : `The finding ${id}`;
      const finding = found(
        findings.find(({ _id }) => _id === id),
        subject,
      );
      const config = configs.find(({ _id }) => _id === finding.config);
      const { status } = finding.standing;
      const obstacle =
        stateOf(status) === 'RESOLVED'
          ? `It is ${status}.`
          : fixObstacle(
              finding,
              config,
              scopes.find(({ _id }) => _id === finding.scope),
            );
      if (obstacle) throw new Refusal('conflict', `${subject} cannot be fixed automatically. ${obstacle}`);
      // One config may name the default branch and another leave it out.
      const [branch, usual] = [
        config?.branch && shortName(config.branch),
        connections.find(({ _id }) => _id === config?.repository)?.check.default_branch,
      ];
      return {
        id,
        product: finding.details.product,
        connection: config?.repository ?? '',
        branch: branch === usual ? undefined : branch,
      };
    });
  return [...groupBy(members, ({ connection, branch = '' }) => [`${connection} ${branch}`]).values()].flatMap((group) =>
    group.slice(0, 1).map(({ connection, branch }) => ({
      connection,
      branch,
      findings: group.map(({ id }) => id),
      products: unique(group.map(({ product }) => product)),
    })),
  );
}
