const USUAL_BRANCHES = ['main', 'master'];

export function shortName(ref: string): string {
  return ref.replace(/^refs\/heads\//, '');
}

/** Whether a scan of `ref` describes the config's own branch, and so may change findings. */
export function isOwnBranch(ref: string | undefined, branch: string | undefined): boolean {
  if (ref === undefined) return true;
  return branch === undefined ? USUAL_BRANCHES.includes(shortName(ref)) : shortName(ref) === shortName(branch);
}
