import type { Severity } from '../../rules/vocabulary.js';
import type { ReportedFinding } from '../importer.js';
import type { Artifact } from './dependency.js';

interface Leak {
  rule: string;
  /** The kind of secret, in the rule's own words. */
  title: string;
  severity?: Severity;
  file: string;
  line?: number;
  column?: number;
  /** The secret, or the line that holds it. It goes into a keyed hash and nowhere else. */
  match?: string;
  commit?: string;
}

/** A place inside an image is that image's file, and a place in a checkout is the file itself. */
export function fileIn({ resource, place }: Artifact, file: string): string {
  return resource.type === 'file' ? file : `${place}:${file}`;
}

export function secretFinding(
  tool: string,
  artifact: Artifact,
  { rule, title, severity = 'high', file, line, column, match, commit }: Leak,
): ReportedFinding {
  const isHidden = /^(REDACTED|\*+)$/.test(match?.trim() ?? '');
  return {
    tool,
    details: {
      product: artifact.product,
      finding_type: 'secret',
      title,
      category: 'hardcoded-credentials',
      rule_id: rule,
      description: commit && `Found in commit ${commit}.`,
      severity,
      severity_rule: 'scanner',
      resource: { ...artifact.resource, file, line },
      cwe: 'CWE-798',
      remediation: {
        text: 'Revoke the secret first: removing it does not undo the leak. Then keep its successor in a secret store.',
      },
    },
    identity: { kind: 'code', rule, file: fileIn(artifact, file), snippet: isHidden ? undefined : match, column },
  };
}
