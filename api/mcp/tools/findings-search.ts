import { z } from 'zod';
import { Flag, numeric } from '../../../core/rules/input.js';
import { SEVERITIES, STATUSES } from '../../../core/rules/vocabulary.js';
import { searchFindings } from '../../../core/services/findings/read.js';
import { FindingSummary, RemediationView } from '../../../core/services/findings/schemas.js';
import { pageSchema } from '../../../core/services/paging.js';
import { defineTool } from '../tool.js';
import { CodeFindingType, Hint, oneOrMore, ProductParameter, productScope } from './parameters.js';

const Word = z
  .string()
  .trim()
  .max(500)
  .transform((word) => (word ? [word] : undefined))
  .optional();

const NormalisedFinding = FindingSummary.pick({
  id: true,
  product: true,
  finding_type: true,
  severity: true,
  status: true,
  title: true,
  category: true,
  tags: true,
  cve_id: true,
  cvss: true,
  epss: true,
  kev: true,
  first_seen: true,
  last_seen: true,
}).extend({
  resource: FindingSummary.shape.resource.omit({ provider: true, namespace: true }),
  remediation: RemediationView.omit({ links: true }),
});

export const findingsSearch = defineTool({
  name: 'svc_findings_search',
  title: 'Search findings',
  description:
    "List one product's findings, most severe first. Muted ones appear only when status asks for them. Long text is cut; svc_finding_get has it all.",
  access: 'read',
  input: z.strictObject({
    product: ProductParameter,
    finding_type: CodeFindingType,
    severity: oneOrMore(SEVERITIES).optional(),
    status: oneOrMore(STATUSES).optional(),
    search: z.string().max(500).optional().describe('Part of the title, URL, file, CVE id or payload'),
    provider: Word,
    account: Word,
    region: Word,
    resource_type: Word,
    repository: Word,
    namespace: Word,
    kev_only: Flag.optional().describe('Only known-exploited vulnerabilities'),
    min_epss: numeric(z.number().min(0).max(1)).optional(),
    limit: numeric(z.int().min(1).max(50)).default(15),
    offset: numeric(z.int().min(0)).default(0),
  }),
  output: pageSchema(NormalisedFinding).extend({ hint: Hint }),
  textLimit: 160,
  async run({ product, finding_type, ...filters }, { context, actor }) {
    const { filter, hint } = productScope(product, finding_type);
    return { ...(await searchFindings(context, actor, { ...filters, ...filter, sort: 'severity' })), hint };
  },
});
