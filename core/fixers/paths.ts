import { posix } from 'node:path';
import { Unfixable } from './obstacle.js';

const MAX_DEPTH = 50;

/** The path from the repository's root, or nothing if it leads out of the working tree. The root itself is "". */
export function within(folder: string, path: string): string | undefined {
  if (/^(?:\/|~|[a-z]:)|[\\\p{Cc}\p{Cf}]/iu.test(path)) return undefined;
  const parts = posix
    .join('.', folder, path)
    .split('/')
    .filter((part) => part !== '' && part !== '.');
  const leaves = parts.length > MAX_DEPTH || parts.some((part) => part === '..' || part.toLowerCase() === '.git');
  return leaves ? undefined : parts.join('/');
}

export function inside(folder: string, path: string): string {
  const resolved = within(folder, path);
  if (resolved === undefined) throw new Unfixable(`The path ${path} leads out of the repository.`);
  return resolved;
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The folder and those above it, nearest first. */
export function upwards(folder: string): string[] {
  return folder === '' ? [''] : [folder, ...upwards(folderOf(folder))];
}

/** Where a reported path may lie. An absolute one starts with wherever the scanner had its checkout, so each ending is tried. */
export function placesFor(directory: string, reported: string): string[] {
  const absolute = /^(?:file:\/*|[a-z]:\/|\/)(?:[a-z]:\/)?(.*)$/i.exec(reported)?.[1];
  if (absolute === undefined) return [inside(directory, reported)];
  const parts = inside('', absolute.replace(/^\/+/, '')).split('/');
  return parts.map((_, index) => inside(directory, parts.slice(index).join('/')));
}
