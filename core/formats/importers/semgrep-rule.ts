/** What the ids in Semgrep's registry begin with. */
const REGISTRY_ROOTS = new Set(
  `ai apex bash c clojure cpp csharp dockerfile elixir generic go html java javascript json kotlin ocaml php python ruby
  rust scala secrets solidity swift terraform typescript yaml
  ajinabraham contrib gitlab mobsf problem-based-packs trailofbits`.split(/\s+/),
);

/**
 * Semgrep puts the folder of a local rule file in front of each id, with dots for slashes. A rule from the registry
 * keeps its path from its root, since many of those end alike. Of any other, only the last part is surely its own.
 */
export function semgrepRuleId(written: string): string {
  const parts = written.split('.');
  const root = parts.findIndex((part) => REGISTRY_ROOTS.has(part));
  // With only a name after it, "python" is a folder of custom rules.
  return parts.slice(root >= 0 && parts.length - root > 2 ? root : -1).join('.') || written;
}
