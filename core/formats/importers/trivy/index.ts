import { z } from 'zod';

import { imageRepository } from '../../../rules/identity/identity.js';
import { kubernetesResource } from '../../../rules/kubernetes.js';
import { filePath, PathText, Prose, ShortText, Words } from '../../fields.js';
import { itemsOf, readRecord, type Importer, type ReportItem } from '../../importer.js';
import { hasFields, isEmptyList, mentions } from '../../reading/head.js';
import { placeOf, walkJson, type Path } from '../../reading/json-walker.js';
import { readSurroundings, type Surroundings } from '../../reading/surroundings.js';
import { inFile, inImage } from '../../shapes/dependency.js';
import { LISTS, TOOL, type Scope } from './results.js';

/** A cluster's objects are under `Resources`. Older versions had a list for each kind of result, and the summary has `Findings`. */
const OBJECTS = ['Resources.*', 'Vulnerabilities.*', 'Misconfigurations.*', 'Findings.*'];
/** Before version 0.20, the report was the bare list of results. */
const RESULTS = ['Results.*', '*', ...OBJECTS.map((object) => `${object}.Results.*`)];
const ROUTES = RESULTS.flatMap((result) => Object.keys(LISTS).map((list) => `${result}.${list}.*`));

const ImageNames = z.object({ RepoTags: Words, RepoDigests: Words });
const FIELDS = {
  ArtifactName: PathText,
  ArtifactType: ShortText,
  ClusterName: ShortText,
  Metadata: z.preprocess(
    (value): unknown => (Array.isArray(value) && value.length === 1 ? value[0] : value),
    ImageNames,
  ),
  Namespace: ShortText,
  Kind: ShortText,
  Name: ShortText,
  Error: Prose,
  Target: PathText,
  Class: ShortText,
  Type: ShortText,
};
type Around = Surroundings<typeof FIELDS>;

function scopeOf(around: Around, path: Path, lastImage: string | undefined): Scope {
  const { Target = '', Class: group, Type: ecosystem } = around(path, 2);
  const [top, owner] = [around([], 0), around(path, 4)];
  const [target, osImage] = [filePath(Target), imageInTarget(Target)];
  const names = owner.Metadata ?? top.Metadata;
  const tagged = names?.RepoTags?.[0] ?? names?.RepoDigests?.[0];
  const object =
    owner.Kind && owner.Name
      ? kubernetesResource({ kind: owner.Kind, name: owner.Name, namespace: owner.Namespace, cluster: top.ClusterName })
      : undefined;
  const manifest = osImage || group === 'os-pkgs' ? undefined : target;
  if (object) {
    const image = osImage ?? lastImage ?? tagged;
    return {
      artifact: image ? inImage(image) : { product: 'container', resource: object, place: object.uid },
      target,
      manifest,
      ecosystem,
      object,
    };
  }
  const isImage = top.ArtifactType ? /image|^vm$/i.test(top.ArtifactType) : lastImage !== undefined;
  // An archive's file name says nothing about the image in it.
  const named = /\.tar(\.gz)?$/.test(top.ArtifactName ?? '') ? tagged : undefined;
  if (isImage)
    return { artifact: inImage(named ?? top.ArtifactName ?? lastImage ?? target), target, manifest, ecosystem };
  // The operating system of a folder or an SBOM has its version in the target, which must not be part of the place.
  const artifact = inFile(osImage === undefined ? target : imageRepository(osImage));
  if (top.ArtifactType === 'repository' && top.ArtifactName?.includes('://'))
    artifact.resource.repository = top.ArtifactName;
  return { artifact, target, manifest, ecosystem };
}

/** "shop:1.2 (alpine 3.20)" */
function imageInTarget(target: string): string | undefined {
  return /^(\S+) \([^()]{1,100}\)$/.exec(target)?.[1];
}

/** Trivy's JSON for an image, a folder, a repository, an SBOM or a cluster. */
export const trivy: Importer = {
  product: 'container',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    (stated && (isEmptyList(head) || hasFields(head, 'schemaversion'))) ||
    ['artifactname', 'artifacttype', 'clustername'].some((field) => head.fields.has(field)) ||
    (hasFields(head, 'target') && !hasFields(head, 'title')) ||
    (hasFields(head, 'results') && mentions(head, 'VulnerabilityID')),
  async *read(source) {
    const around = await readSurroundings(source, ['', ...OBJECTS, ...RESULTS], FIELDS);
    const { ArtifactType: type = 'image', ClusterName: cluster } = around([], 0);
    yield [{ type: 'tool', tool: TOOL, product: cluster ? 'kspm' : /image/.test(type) ? 'container' : 'code' }];
    const targets = RESULTS.map((result) => `${result}.Target`);
    // An image's other results follow that of its operating system, which alone names it.
    let image: { name: string; owner: string } | undefined;
    yield* itemsOf(
      walkJson(source, [...ROUTES, ...targets, ...OBJECTS.map((object) => `${object}.Error`)]),
      (event): ReportItem[] => {
        const { route, path, value } = event;
        if (route.endsWith('.Error'))
          return value ? [{ type: 'gap', reason: `Trivy could not scan ${placeOf({ path: path.slice(0, -1) })}` }] : [];
        const named = route.endsWith('.Target') ? imageInTarget(PathText.safeParse(value).data ?? '') : undefined;
        if (named) image = { name: named, owner: path.slice(0, -3).join() };
        const convert = ROUTES.includes(route) ? LISTS[route.split('.').at(-2) ?? ''] : undefined;
        if (!convert) return [];
        const isOwn = image?.owner === path.slice(0, -4).join();
        const scope = scopeOf(around, path, isOwn ? image?.name : imageInTarget(around(path, 2).Target ?? ''));
        return readRecord(
          event,
          (record, at) => convert(record, at, scope),
          ({ VulnerabilityID, RuleID }) => VulnerabilityID ?? RuleID,
        );
      },
    );
  },
};
