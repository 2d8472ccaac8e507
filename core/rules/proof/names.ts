import { plural } from '../text.js';
import { isAbsolute, isGenerated, isSameCheckout, sharedFolders } from './paths.js';

const NAMED = 3;

interface Tree {
  /** The folder that holds all of the absolute paths. */
  root: string[];
  /** Each path from there. */
  files: Set<string>;
}

function treeOf(names: Set<string>): Tree {
  const paths = [...names].filter(isAbsolute).map((path) => path.split('/'));
  const depth = sharedFolders(paths);
  return { root: paths[0]?.slice(0, depth) ?? [], files: new Set(paths.map((steps) => steps.slice(depth).join('/'))) };
}

/** The rules or places that a tool examined. An absolute path also stands for that file in another checkout folder. */
export class Names {
  private readonly all = new Set<string>();
  private tree?: Tree;

  /** Returns whether any was new. */
  add(names: string[]): boolean {
    const { size } = this.all;
    for (const name of names) this.all.add(name);
    this.tree = undefined;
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
    const { root, files } = (this.tree ??= treeOf(this.all));
    const [steps, name = ''] = [path.split('/'), root.at(-1)];
    return steps.some(
      (step, at) =>
        (step === name || isGenerated(name)) &&
        files.has(steps.slice(at + 1).join('/')) &&
        isSameCheckout(steps.slice(0, at + 1).join('/'), root.join('/')),
    );
  }

  [Symbol.iterator](): Iterator<string> {
    return this.all.values();
  }

  describe(noun: string): string {
    return this.all.size > 0 && this.all.size <= NAMED ? [...this.all].join(', ') : plural(this.all.size, noun);
  }
}
