/** The advisory of the npm audit report in `SCANNERS`. */
export const AUDITED = 'GHSA-xvch-5gv4-984h';

/** An OSV-Scanner report with a vulnerability for each list of ids. */
export function osvNaming(...lists) {
  const packages = lists.map(([id, ...aliases], index) => ({
    package: { name: `reed-${index}`, version: '1.0.0', ecosystem: 'npm' },
    vulnerabilities: [{ id, aliases }],
  }));
  return { results: [{ source: { path: 'package-lock.json', type: 'lockfile' }, packages }] };
}
