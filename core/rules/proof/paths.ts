export function isAbsolute(path: string): boolean {
  return /^(\/|[a-z]:\/)/i.test(path);
}

/** A folder that a build made up for its checkout, such as "runner-3", has a number in its name. */
export function isGenerated(folder: string): boolean {
  return /\d/.test(folder);
}

/** How many folders all of these paths begin with. */
export function sharedFolders([first = [], ...others]: string[][]): number {
  let depth = Math.max(0, first.length - 1);
  for (const steps of others) {
    let same = 0;
    while (same < depth && same < steps.length - 1 && steps[same] === first[same]) same += 1;
    depth = same;
  }
  return depth;
}
