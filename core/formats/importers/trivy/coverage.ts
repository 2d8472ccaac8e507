import { imageRepository } from '../../../rules/identity/identity.js';
import {
  imagesIn,
  inAnyVersion,
  inEcosystem,
  inTerraformModule,
  isTerraformFile,
  ofImage,
  SYSTEM_PACKAGES,
} from '../../../rules/proof/spot.js';
import type { Examined, Gap } from '../../../rules/proof/statements.js';
import type { Subject } from '../../../rules/proof/subject.js';
import { unique } from '../../../rules/text.js';
import { fileIn } from '../../shapes/secret.js';
import { TOOL, type Scope } from './scope.js';

/** Trivy gathers all installed packages of such a type in one result. */
const GATHERED = ['jar', 'node-pkg', 'python-pkg', 'gemspec', 'conda-pkg'];

function examined({ artifact: { subject } }: Scope, kind: string, places?: string[]): Examined {
  return { type: 'examined', tool: TOOL, subject, kinds: [kind], places };
}

/** Trivy lists the operating system, and each file that has packages, also when they are clean. */
export function packagesExamined(scope: Scope): Examined {
  const { artifact, manifest, ecosystem = '', object } = scope;
  if (artifact.resource.type === 'file') return examined(scope, 'sca', [artifact.place]);
  const places = manifest ? unique([manifest, inAnyVersion(manifest)]) : [SYSTEM_PACKAGES];
  if (GATHERED.includes(ecosystem)) places.push(inEcosystem(ecosystem));
  if (!object) return examined(scope, 'sca', places);
  // A finding that was stored without its namespace has the second form.
  const forms = (place: string): string[] => [
    ofImage(place, artifact.place, object.namespace),
    ofImage(place, artifact.place),
  ];
  return examined(scope, 'sca', unique(places.flatMap(forms)));
}

function configExamined(scope: Scope): Examined {
  const { artifact, target, ecosystem, object } = scope;
  if (object) return examined(scope, 'misconfiguration', [object.uid]);
  // Terraform's passing checks are listed under the module's folder, and a file without failures is left out.
  const isModule = ecosystem === 'terraform' && !isTerraformFile(target) && !scope.isAlone;
  return examined(scope, 'iac', [isModule ? inTerraformModule(target) : fileIn(artifact, target)]);
}

/** What a result of this class shows, other than of vulnerabilities. */
export function examinedBy(group: string, scope: Scope): Examined[] {
  const { artifact, target, object, isAlone } = scope;
  const isWhole = !object && !isAlone;
  switch (group) {
    case 'config':
      return [configExamined(scope)];
    // Only files with secrets are listed, so any of them shows that all were searched.
    case 'secret':
      return [examined(scope, 'secret', isWhole ? undefined : [fileIn(artifact, target)])];
    case 'license':
      return [examined(scope, 'license', [object ? artifact.place : target])];
    // What --license-full adds, even if it is empty.
    case 'license-file':
      return isWhole ? [examined(scope, 'license')] : [];
    default:
      return [];
  }
}

/** The error on a cluster's object is mostly an image that could not be pulled. Another tag of it must not stand in for it. */
export function gapsOf(error: string, subject: Subject, object: Scope['object']): Gap[] {
  const gap = { type: 'gap', tool: TOOL, subject } as const;
  if (!object) return [{ ...gap, reason: 'Trivy could not scan an object of the cluster' }];
  const reason = `Trivy could not scan ${object.uid.replace(/^\//, '')}`;
  const image = /image \\?"([^"\\\s]{1,500})/.exec(error)?.[1];
  const places = image ? [imageRepository(image)] : [object.uid, imagesIn(object.namespace ?? '')];
  return places.map((place) => ({ ...gap, reason, place }));
}
