import { plural } from '../text.js';
import { isAbsolute, isGenerated, sharedFolders } from './paths.js';

const NAMED = 3;

/** The rules or places that a tool examined. An absolute path also stands for that file in another checkout folder. */
export class Names {
  private readonly all = new Set<string>();
  private tails?: Set<string>;

  /** Returns whether any was new. */
  add(names: string[]): boolean {
    const { size } = this.all;
    for (const name of names) this.all.add(name);
    this.tails = undefined;
    return this.all.size > size;
  }

  has(name: string): boolean {
    return this.all.has(name);
  }

  /** The first of a spot's names that is among these. */
  find(names: string[]): string | undefined {
    return names.find((name) => this.all.has(name) || (isAbsolute(name) && this.hasElsewhere(name)));
  }

  private hasElsewhere(path: string): boolean {
    this.tails ??= this.tailsOfPaths();
    const steps = path.split('/');
    return steps.some((_, from) => this.tails?.has(steps.slice(from).join('/')));
  }

  /** Each path from the folder that holds them all, with that folder's name unless a build made it up. */
  private tailsOfPaths(): Set<string> {
    const paths = [...this.all].filter(isAbsolute).map((path) => path.split('/'));
    const depth = sharedFolders(paths);
    const from = isGenerated(paths[0]?.[depth - 1] ?? '') ? depth : Math.max(0, depth - 1);
    return new Set(paths.map((steps) => steps.slice(from).join('/')));
  }

  describe(noun: string): string {
    return this.all.size > 0 && this.all.size <= NAMED ? [...this.all].join(', ') : plural(this.all.size, noun);
  }
}
