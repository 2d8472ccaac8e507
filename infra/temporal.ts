import { readFileSync } from 'node:fs';
import { Client, Connection, isGrpcServiceError, QueryRejectedError, WorkflowNotFoundError } from '@temporalio/client';
import { defineSearchAttributeKey, type SearchAttributePair, type Workflow } from '@temporalio/common';
import { AppError, errorMessage } from '../core/common/errors.js';
import {
  SEARCH_ATTRIBUTES,
  WAITING_QUERY,
  WORKFLOW_REVISION,
  type Decision,
  type Waiting,
} from '../core/common/workflows.js';
import type { WorkflowRequest } from '../core/platform/models/deployment.js';
import type { WorkflowView } from '../core/platform/views.js';
import { log } from './log.js';
import type { Settings } from './settings.js';

const CALL_DEADLINE_MS = 4000;
const QUERY_DEADLINE_MS = 500;
const GRPC = {
  invalidArgument: 3,
  deadlineExceeded: 4,
  alreadyExists: 6,
  permissionDenied: 7,
  unimplemented: 12,
  unavailable: 14,
};
const KEYWORD_TYPE = 2;

/** Every run carries it, so that recovery can tell those of an earlier release. */
export const WORKFLOW_MEMO = { revision: WORKFLOW_REVISION };
/** Temporal runs a lower number first, and 3 is its default. People wait for these, or a deadline does. */
const PRIORITIES: Partial<Record<string, number>> = { acceptanceWorkflow: 1, fixWorkflow: 1, deliveryWorkflow: 2 };
/** By Temporal's number for each. */
const EXECUTION_STATUSES = [
  'unknown',
  'running',
  'completed',
  'failed',
  'cancelled',
  'terminated',
  'continued_as_new',
  'timed_out',
];

interface TemporalSettings {
  namespace: string;
  taskQueue: string;
  connection: {
    address: string;
    apiKey?: string;
    tls:
      | false
      | {
          serverNameOverride?: string;
          serverRootCACertificate?: Buffer;
          clientCertPair?: { crt: Buffer; key: Buffer };
        };
  };
}

function temporalSettings(settings: Settings, address: string): TemporalSettings {
  const [authority, crt, key] = [
    settings.TEMPORAL_TLS_SERVER_CA_CERT_PATH,
    settings.TEMPORAL_TLS_CLIENT_CERT_PATH,
    settings.TEMPORAL_TLS_CLIENT_KEY_PATH,
  ].map((path) => (path ? readFileSync(path) : undefined));
  if (!crt !== !key)
    throw new AppError(
      'invalid',
      'TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH: set both or neither',
    );
  const { TEMPORAL_API_KEY: apiKey, TEMPORAL_TLS_SERVER_NAME: serverNameOverride } = settings;
  const useTls = settings.TEMPORAL_TLS ?? Boolean(apiKey ?? authority ?? crt ?? serverNameOverride);
  const tls = useTls && {
    serverNameOverride,
    serverRootCACertificate: authority,
    clientCertPair: crt && key && { crt, key },
  };
  return {
    namespace: settings.TEMPORAL_NAMESPACE,
    taskQueue: settings.TEMPORAL_TASK_QUEUE,
    connection: { address, apiKey, tls },
  };
}

function grpcCode(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? grpcCode(error.cause) : undefined;
}

export function isTemporalOutage(error: unknown): boolean {
  return [GRPC.deadlineExceeded, GRPC.unavailable].includes(grpcCode(error) ?? 0);
}

/** Connects on first use, so the API starts and takes work while Temporal is down. */
export class Temporal {
  readonly settings: TemporalSettings;
  readonly client: Client;
  private connection: Connection;
  private attributesRequested = false;

  constructor(settings: Settings, address: string) {
    this.settings = temporalSettings(settings, address);
    this.connection = Connection.lazy({
      ...this.settings.connection,
      // The worker's own connection takes no proxy from the environment, and the two must agree.
      channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000, 'grpc.enable_http_proxy': 0 },
    });
    this.client = new Client({
      connection: this.connection,
      namespace: this.settings.namespace,
      workflow: { queryRejectCondition: 'NOT_OPEN' },
    });
  }

  /** Runs calls that must not hang while Temporal is down. */
  promptly<T>(calls: () => Promise<T>, withinMs = CALL_DEADLINE_MS): Promise<T> {
    return this.connection.withDeadline(Date.now() + withinMs, calls);
  }

  async requireNamespace(): Promise<void> {
    const { namespace } = this.settings;
    await this.promptly(() => this.connection.workflowService.describeNamespace({ namespace })).catch(
      (error: unknown) => {
        if (isTemporalOutage(error))
          throw new AppError(
            'invalid',
            `TEMPORAL_ADDRESS: cannot reach ${this.settings.connection.address} (${errorMessage(error)})`,
          );
        throw new AppError('invalid', `TEMPORAL_NAMESPACE: cannot use "${namespace}" (${errorMessage(error)})`);
      },
    );
  }

  private async requestSearchAttributes(): Promise<void> {
    if (this.attributesRequested) return;
    const { namespace } = this.settings;
    for (const name of Object.values(SEARCH_ATTRIBUTES)) {
      try {
        await this.connection.operatorService.addSearchAttributes({
          namespace,
          searchAttributes: { [name]: KEYWORD_TYPE },
        });
      } catch (error) {
        // Temporal Cloud lets only its own console add them.
        if (![GRPC.alreadyExists, GRPC.permissionDenied, GRPC.unimplemented].includes(grpcCode(error) ?? 0))
          throw error;
      }
    }
    this.attributesRequested = true;
  }

  private async startWith(request: WorkflowRequest, typedSearchAttributes: SearchAttributePair[]): Promise<void> {
    const { workflow, workflow_id, input, summary, signal, decision } = request;
    const options = {
      workflowId: workflow_id,
      taskQueue: this.settings.taskQueue,
      args: [input],
      staticSummary: summary,
      // A run that continues as new keeps its memo, but not its static summary.
      memo: { ...WORKFLOW_MEMO, summary },
      // Its activities inherit this, so organisations take turns on every task queue.
      priority: { priorityKey: PRIORITIES[workflow], fairnessKey: input.org },
      typedSearchAttributes,
      workflowIdConflictPolicy: 'USE_EXISTING' as const,
    };
    try {
      if (signal)
        await this.client.workflow.signalWithStart<Workflow, [Decision?]>(workflow, {
          ...options,
          signal,
          signalArgs: decision ? [decision] : [],
        });
      else await this.client.workflow.start(workflow, options);
    } catch (error) {
      // They only help people to find workflows, so a namespace that lacks one must not stop the work.
      if (grpcCode(error) !== GRPC.invalidArgument || typedSearchAttributes.length === 0) throw error;
      log.warn({ attributes: Object.values(SEARCH_ATTRIBUTES) }, 'The namespace lacks one of our search attributes.');
      await this.startWith(request, typedSearchAttributes.slice(0, -1));
    }
  }

  /** Starts the workflow unless it runs, and gives it the request's signal, if there is one. */
  async start(request: WorkflowRequest): Promise<void> {
    const attributes = Object.entries(SEARCH_ATTRIBUTES).flatMap(([label, name]): SearchAttributePair[] => {
      const value = request.labels[label as keyof typeof SEARCH_ATTRIBUTES];
      return value === undefined ? [] : [{ key: defineSearchAttributeKey(name, 'KEYWORD'), value }];
    });
    await this.promptly(async () => {
      await this.requestSearchAttributes();
      await this.startWith(request, attributes);
    });
  }

  async terminate(workflowId: string, runId: string, reason: string): Promise<void> {
    await this.promptly(() => this.client.workflow.getHandle(workflowId, runId).terminate(reason)).catch(
      (error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      },
    );
  }

  /** Asks a workflow what it waits for. Gives nothing unless Temporal and a worker answer at once. */
  async ask(id: string): Promise<WorkflowView | undefined> {
    try {
      const query = (): Promise<Waiting> => this.client.workflow.getHandle(id).query(WAITING_QUERY);
      const { waiting_for, until } = await this.promptly(query, QUERY_DEADLINE_MS);
      return { id, status: 'running', waiting_for, until };
    } catch (error) {
      if (!(error instanceof QueryRejectedError)) return undefined;
      return { id, status: EXECUTION_STATUSES[error.status] ?? 'unknown', waiting_for: null, until: null };
    }
  }

  async close(): Promise<void> {
    await this.connection.close();
  }
}
