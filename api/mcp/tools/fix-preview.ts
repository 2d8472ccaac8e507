import { z } from 'zod';
import { anyCase } from '../../../core/rules/input.js';
import { found } from '../../../core/rules/refusal.js';
import { previewFixes } from '../../../core/services/fixes/request.js';
import { defineTool } from '../tool.js';
import { attemptOf, DIFF_CHARS, FixAttempt, noteDiffsShown } from './fix-attempt.js';
import { addressedFinding, FindingAddress } from './parameters.js';

export const fixPreview = defineTool({
  name: 'svc_fix_preview',
  title: 'Preview a fix',
  description:
    'Dry run of the automatic fix for one code finding. Returns a queued attempt; svc_fix_status then gives its diff. Pushes nothing.',
  access: 'write',
  products: ['code'],
  ownText: ['approval_url'],
  effect: { destructive: false, idempotent: false, openWorld: true },
  input: z.strictObject({ finding_type: anyCase(['sca', 'sast']), id: FindingAddress.shape.id }),
  output: FixAttempt,
  textLimit: DIFF_CHARS,
  async run(address, { context, actor }) {
    const { id } = await addressedFinding(context, actor, { product: 'code', ...address });
    return attemptOf(found((await previewFixes(context, actor, [id]))[0], 'The fix attempt'));
  },
  delivered: (attempt, call) => noteDiffsShown([attempt], call),
});
