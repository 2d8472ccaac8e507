import { z } from 'zod';
import type { Item, KubernetesFacts, Link, Place } from '../../posture/model.js';
import { awsKey, cloudPlace, kubernetesPlace } from '../../posture/places.js';
import { Flag, numeric, parseInput } from '../../rules/input.js';
import { workloadName } from '../../rules/kubernetes.js';
import { literalAddress, outboundObstacle } from '../../rules/outbound.js';
import { anyCaseObject, lenient, optional, ShortText } from '../fields.js';
import { Labels, listOf } from './item.js';
import { podFacts, PodSpec } from './pod-spec.js';

const Reference = z.object({ kind: optional(ShortText), name: ShortText, namespace: optional(ShortText) });
const Header = anyCaseObject({
  kind: optional(ShortText),
  metadata: anyCaseObject({
    name: ShortText,
    namespace: optional(ShortText),
    labels: Labels,
    annotations: lenient(z.record(z.string(), z.unknown())),
    ownerReferences: listOf(Reference),
  }),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
});
type Header = z.infer<typeof Header>;

const Template = z.object({ metadata: lenient(z.object({ labels: Labels })), spec: PodSpec });
const Workload = z.object({
  replicas: lenient(numeric(z.int())),
  template: optional(Template),
  jobTemplate: optional(z.object({ spec: z.object({ template: Template }) })),
});
const Backend = optional(z.object({ service: optional(Reference), serviceName: optional(ShortText) }));
const Ingress = z.object({
  ingressClassName: optional(ShortText),
  defaultBackend: Backend,
  backend: Backend,
  rules: listOf(
    z.object({
      host: optional(ShortText),
      http: optional(z.object({ paths: listOf(z.object({ backend: Backend })) })),
    }),
  ),
});
const Service = z.object({
  type: optional(ShortText),
  selector: Labels,
  loadBalancerSourceRanges: listOf(ShortText),
  externalIPs: listOf(ShortText),
});
const Route = z.object({
  parentRefs: listOf(Reference),
  hostnames: listOf(ShortText),
  rules: listOf(z.object({ backendRefs: listOf(Reference) })),
});
const Status = lenient(
  z.object({
    phase: lenient(ShortText),
    loadBalancer: lenient(
      z.object({ ingress: listOf(z.object({ ip: lenient(ShortText), hostname: lenient(ShortText) })) }),
    ),
  }),
);
const Role = z.object({
  rules: listOf(
    z.object({
      apiGroups: listOf(z.string().max(300)),
      verbs: listOf(ShortText),
      resources: listOf(ShortText),
      resourceNames: listOf(ShortText),
    }),
  ),
});
const Binding = z.object({ roleRef: Reference, subjects: listOf(Reference) });

interface Subject extends Header {
  value: unknown;
  place: Place;
  sibling: (kind: string, name: string, namespace?: string) => Place;
}
type Facts = Omit<Item, 'id' | 'kubernetes'> & Partial<KubernetesFacts>;

function spec<T>(schema: z.ZodType<T>, { spec: written }: Subject): T {
  return parseInput(z.object({ spec: schema }), { spec: written ?? {} }).spec;
}

/** Each cloud has its own annotation for a load balancer that stays inside, and they all say so. */
function isInternal({ metadata: { annotations = {} } }: Subject, className = ''): boolean {
  const says = ([key, value]: [string, unknown]): boolean =>
    (/(scheme|load-balancer-type|ingress\.class)$/.test(key) && /internal/i.test(String(value))) ||
    (key.endsWith('load-balancer-internal') && Flag.safeParse(value).data !== false);
  return /internal|private/i.test(className) || Object.entries(annotations).some(says);
}

function workload(subject: Subject): Facts {
  const { replicas, template, jobTemplate } = spec(Workload, subject);
  const pod = template ?? jobTemplate?.spec.template;
  // A Deployment keeps its old ReplicaSets, with the images of earlier releases.
  if (!pod || (replicas === 0 && subject.metadata.ownerReferences.length > 0)) return {};
  return { ...podFacts(pod.spec, subject.sibling), pod_labels: replicas === 0 ? undefined : pod.metadata?.labels };
}

function binding({ value, sibling, place }: Subject): Facts {
  const { roleRef, subjects } = parseInput(Binding, value);
  const role = sibling(roleRef.kind ?? 'ClusterRole', roleRef.name);
  const links = subjects
    .filter(({ kind }) => kind === 'ServiceAccount')
    .map(({ name, namespace }): Link => ({
      type: 'bound_by',
      from: sibling('ServiceAccount', name, namespace),
      to: place,
      why: `The binding gives it the ${role.type} ${role.name}.`,
    }));
  const namespaces_bound = subjects.flatMap(({ kind, name }) =>
    kind === 'Group'
      ? (/^system:(?:authenticated|serviceaccounts:?(.*))$/
          .exec(name)
          ?.slice(1)
          .map((bound: string | undefined) => bound ?? '') ?? [])
      : [],
  );
  return {
    role,
    namespaces_bound,
    links: [...links, { type: 'related_to', to: role, why: 'The binding names this role.' }],
  };
}

function role({ value }: Subject): Facts {
  return {
    rules: parseInput(Role, value).rules.map(({ apiGroups, verbs, resources, resourceNames: names }) => ({
      groups: apiGroups.length > 0 ? apiGroups.map((group) => group || 'core') : ['*'],
      verbs,
      resources,
      names,
    })),
  };
}

function routesTo(services: Place[], why: string): Link[] {
  return services.map((to) => ({ type: 'routes_to', to, why }));
}

/** What is read of each kind. Of any other, and of a Secret, only its name and labels are. */
const READERS: Record<string, (subject: Subject) => Facts> = {
  ...Object.fromEntries(
    ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job', 'CronJob', 'Rollout'].map(
      (kind) => [kind, workload],
    ),
  ),
  Role: role,
  ClusterRole: role,
  RoleBinding: binding,
  ClusterRoleBinding: binding,
  Pod: (subject) =>
    /Succeeded|Failed/.test(Status.parse(subject.status)?.phase ?? '')
      ? {}
      : { ...podFacts(spec(PodSpec, subject), subject.sibling), pod_labels: subject.metadata.labels },
  Service(subject) {
    const { type, selector, loadBalancerSourceRanges: ranges, externalIPs } = spec(Service, subject);
    const isOpen =
      type === 'LoadBalancer' &&
      !isInternal(subject) &&
      (ranges.length === 0 || ranges.some((range) => range.endsWith('/0')));
    const addresses =
      Status.parse(subject.status)?.loadBalancer?.ingress.flatMap(({ ip, hostname }) => hostname ?? ip ?? []) ?? [];
    const exposure = isOpen
      ? 'It is a LoadBalancer that admits any address.'
      : externalIPs.some((address) => literalAddress(address) && !outboundObstacle(address, []))
        ? 'It has a public external address.'
        : undefined;
    return {
      selector,
      exposure,
      doubt: type === 'NodePort' ? 'A NodePort, so reached by whatever reaches the nodes' : undefined,
      hosts: [...addresses, ...externalIPs].map((host) => ({ host: host.toLowerCase() })),
    };
  },
  Ingress(subject) {
    const { ingressClassName, defaultBackend, backend, rules } = spec(Ingress, subject);
    const servicesOf = (backends: z.infer<typeof Backend>[]): Place[] =>
      backends
        .flatMap((one) => one?.service?.name ?? one?.serviceName ?? [])
        .map((name) => subject.sibling('Service', name));
    const fallback = servicesOf([defaultBackend, backend]);
    const hosts = rules.map(({ host = '*', http }) => ({
      host: host.toLowerCase(),
      via: http ? servicesOf(http.paths.map((path) => path.backend)) : fallback,
    }));
    const links = [
      ...hosts.flatMap(({ host, via }) => routesTo(via, `The Ingress sends ${host} there.`)),
      ...routesTo(fallback, "It is the Ingress's default backend."),
    ];
    return {
      hosts,
      links,
      exposure: isInternal(subject, ingressClassName) ? undefined : 'It is an Ingress that is not marked as internal.',
    };
  },
  Gateway: (subject) => ({
    exposure: isInternal(subject, spec(z.object({ gatewayClassName: optional(ShortText) }), subject).gatewayClassName)
      ? undefined
      : 'It is a Gateway that is not marked as internal.',
  }),
  HTTPRoute(subject) {
    const { parentRefs, hostnames, rules } = spec(Route, subject);
    const via = rules.flatMap(({ backendRefs }) =>
      backendRefs.map(({ name, namespace }) => subject.sibling('Service', name, namespace)),
    );
    const parents = parentRefs.map(({ kind = 'Gateway', name, namespace }): Link => ({
      type: 'routes_to',
      from: subject.sibling(kind, name, namespace),
      to: subject.place,
      why: 'The route is attached to it.',
    }));
    return {
      hosts: hostnames.map((host) => ({ host: host.toLowerCase(), via })),
      links: [...parents, ...routesTo(via, 'The route sends requests there.')],
    };
  },
  // OpenShift's.
  Route(subject) {
    const { host, to, alternateBackends } = spec(
      z.object({ host: optional(ShortText), to: optional(Reference), alternateBackends: listOf(Reference) }),
      subject,
    );
    const via = [to ?? [], alternateBackends].flat().map(({ name }) => subject.sibling('Service', name));
    return {
      exposure: 'It is a Route.',
      hosts: host ? [{ host: host.toLowerCase(), via }] : [],
      links: routesTo(via, 'The route sends requests there.'),
    };
  },
  // Istio's. Without a gateway it only steers traffic within the mesh.
  VirtualService(subject) {
    const Rules = listOf(z.object({ route: listOf(z.object({ destination: z.object({ host: ShortText }) })) }));
    const { hosts, gateways, http, tcp, tls } = spec(
      z.object({ hosts: listOf(ShortText), gateways: listOf(ShortText), http: Rules, tcp: Rules, tls: Rules }),
      subject,
    );
    const via = [...http, ...tcp, ...tls]
      .flatMap(({ route }) => route.map(({ destination }) => destination.host.split('.')))
      .map(([name = '', namespace]) => subject.sibling('Service', name, namespace));
    const isOpen = gateways.some((gateway) => !/^mesh$|internal|private/i.test(gateway));
    return {
      exposure: isOpen ? 'It is bound to a gateway that is not named as internal.' : undefined,
      hosts: hosts.map((host) => ({ host: host.toLowerCase(), via })),
      links: routesTo(via, 'It sends requests there.'),
    };
  },
  ServiceAccount({ value, metadata: { annotations } }) {
    const uid = ShortText.safeParse(annotations?.['eks.amazonaws.com/role-arn']).data;
    const to =
      uid &&
      cloudPlace({
        type: 'AWS::IAM::Role',
        name: uid.slice(uid.lastIndexOf('/') + 1),
        uid,
        provider: 'aws',
        account: uid.split(':')[4],
      });
    return {
      mounts_token: parseInput(z.object({ automountServiceAccountToken: lenient(Flag) }), value)
        .automountServiceAccountToken,
      links: to ? [{ type: 'assumes', to, why: 'Its annotation names this IAM role.' }] : [],
    };
  },
  Node(subject) {
    const to = awsKey(
      spec(z.object({ providerID: lenient(ShortText) }), subject)
        .providerID?.split('/')
        .at(-1) ?? '',
    );
    return { links: to ? [{ type: 'can_control', to, why: 'The node is this instance.' }] : [] };
  },
};

/** The workload that a Pod, ReplicaSet or Job is part of. */
function ownerOf(
  kind: string,
  { name, labels, ownerReferences: [owner] }: Header['metadata'],
): { kind: string; name: string; owned: boolean } {
  if (!/^(Pod|ReplicaSet|Job)$/.test(kind)) return { kind, name, owned: false };
  if (!owner?.kind || !Object.hasOwn(READERS, owner.kind) || owner.kind === 'Node')
    return { kind, name: workloadName(kind, name), owned: false };
  const hash = labels?.find((label) => label.startsWith('pod-template-hash='))?.split('=')[1];
  const top =
    hash && owner.name.endsWith(`-${hash}`)
      ? owner.name.slice(0, -hash.length - 1)
      : workloadName(owner.kind, owner.name);
  return {
    kind: top === owner.name ? owner.kind : owner.kind === 'Job' ? 'CronJob' : 'Deployment',
    name: top,
    owned: true,
  };
}

/** The API's own lists, such as a PodList, leave the kind out of their items. */
export function kubernetesItem(value: unknown, cluster: string, listedKind: string | undefined): Item {
  const header = parseInput(Header, value);
  const { kind } = parseInput(z.object({ kind: z.string() }), { kind: header.kind ?? listedKind });
  const { metadata } = header;
  const sibling = (of: string, name: string, namespace = metadata.namespace): Place =>
    kubernetesPlace(cluster, namespace, of, name);
  const owner = ownerOf(kind, metadata);
  const place = sibling(owner.kind, owner.name);
  const {
    pod_labels,
    selector,
    rules,
    role: bound,
    namespaces_bound,
    service_account,
    mounts_token,
    ...facts
  } = Object.hasOwn(READERS, kind) ? (READERS[kind]?.({ ...header, value, place, sibling }) ?? {}) : {};
  return {
    id: [cluster, metadata.namespace, kind, metadata.name].join('/'),
    place,
    tags: metadata.labels?.filter(
      (label) =>
        !owner.owned ||
        !/^(pod-template-hash|controller-revision-hash|[\w./]*(controller-uid|job-name|pod-name|pod-index))=/.test(
          label,
        ),
    ),
    ...facts,
    kubernetes: {
      object: kind,
      owned: owner.owned,
      pod_labels,
      selector,
      rules,
      role: bound,
      namespaces_bound,
      service_account,
      mounts_token,
    },
  };
}
