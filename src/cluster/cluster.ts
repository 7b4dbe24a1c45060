import type { Schema } from '../merge/schema.js';
import type { Json } from '../objects/json.js';
import type { KubeObject, Ref } from '../objects/object.js';
import type { ClusterIdentity } from '../plan/types.js';

/** A cluster that can be read and asked for dry runs, and nothing else. A failed read throws a KplanError. */
export interface Cluster {
  /** The context's name; null without one. */
  readonly context: string | null;
  /** From the options, else the context or the pod, else "default". */
  readonly namespace: string;
  /** The server's `gitVersion`, such as "v1.34.3". Read once. */
  version(): Promise<string>;
  /** Read once. It never throws: what cannot be read is left out. */
  identify(): Promise<ClusterIdentity>;
  /** Read once. */
  discover(): Promise<Discovery>;
  /** The kind's OpenAPI v3 schema, with references resolved; undefined if the server publishes none. Read once a group. */
  schemaOf(type: ResourceType): Promise<TypeSchema | undefined>;
  /** Null only when the server says that the object does not exist. Forbidden throws with code `forbidden`. */
  get(type: ResourceType, name: ObjectName): Promise<KubeObject | null>;
  /** As `get` for each, in order. Lists a kind where that is quicker and permitted. */
  getMany(wanted: readonly Wanted[]): Promise<(KubeObject | null)[]>;
  /** Every page. Items carry their apiVersion and kind. Forbidden throws with code `forbidden`. */
  list(type: ResourceType, query?: ListQuery): Promise<KubeObject[]>;
  /** The server's own answer, whatever it is. Throws only when there is none. */
  readRaw(read: RawRead): Promise<RawAnswer>;
  /** The server's verdict, refusals included. Throws only when there is none: no connection, no valid credentials. */
  dryRun(request: DryRunRequest): Promise<DryRunResult>;
  /** Credentials used so far, so that they can be kept out of output. */
  secrets(): readonly string[];
  close(): void;
}

/** Each field overrides the kubeconfig, as the kubectl flag of the same name does. */
export interface ConnectionOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly namespace?: string;
  readonly server?: string;
  readonly token?: string;
  readonly username?: string;
  readonly password?: string;
  readonly certificateAuthority?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly tlsServerName?: string;
  readonly as?: string;
  readonly asUid?: string;
  readonly asGroups?: readonly string[];
  readonly requestTimeoutMs?: number;
  /** Without one, any credential plugin may run. */
  readonly pluginPolicy?: PluginPolicy;
}

export interface PluginPolicy {
  /** The file that sets it. */
  readonly source: string;
  /** Programs, by name or by path. */
  readonly allowed: readonly string[];
}

/** A cluster, with the options that it was opened by. */
export interface OpenedCluster {
  readonly cluster: Cluster;
  readonly connection: ConnectionOptions;
}

export interface ResourceType {
  readonly apiVersion: string;
  readonly kind: string;
  /** The plural in URLs. */
  readonly resource: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly singular?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
}

export interface Discovery {
  /** Without subresources. Groups are in the server's order, and each group's preferred version comes first. */
  readonly types: readonly ResourceType[];
  /** The same by group and version, with those that have no types or do not answer. */
  readonly versions: readonly ServedVersion[];
  /** Undefined if the kind is not served at that version. Throws where a broken aggregated API leaves that unknown. */
  find(type: Pick<Ref, 'apiVersion' | 'kind'>): ResourceType | undefined;
  /** The kind at its preferred version. Throws as `find` does. */
  preferred(group: string, kind: string): ResourceType | undefined;
}

/** One group at one version. */
export interface ServedVersion {
  readonly apiVersion: string;
  /** Undefined where its aggregated API server does not answer. */
  readonly types: readonly ResourceType[] | undefined;
  /** Each `resource` is like "deployments/scale". */
  readonly subresources: readonly ResourceType[];
  /** The API server itself says that it does not answer. */
  readonly isStale?: boolean;
}

export interface TypeSchema {
  readonly schema: Schema;
  /** Whether the kind's PATCH operation takes strategic merge patches. */
  readonly strategic: boolean;
}

/** `namespace` is ignored for a cluster-scoped type. */
export type ObjectName = Pick<Ref, 'namespace' | 'name'>;

export interface Wanted extends ObjectName {
  readonly type: ResourceType;
}

export interface ListQuery {
  /** All namespaces if absent. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Items then hold only apiVersion, kind and metadata. */
  readonly metadataOnly?: boolean;
  /** If `getMany` has listed the same objects, its last listing will do. */
  readonly acceptsEarlier?: boolean;
}

/** A get or, without a name, a list. */
export interface ObjectRead {
  readonly apiVersion: string;
  readonly resource: string;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  readonly query: Readonly<Record<string, string>>;
}

/** A read on behalf of another program. */
export type RawRead =
  | { readonly about: 'version' }
  /** Every group under one root. */
  | { readonly about: 'groups'; readonly root: 'api' | 'apis' }
  /** The kinds of one group at one version. */
  | { readonly about: 'kinds'; readonly apiVersion: string }
  | ({ readonly about: 'objects' } & ObjectRead);

export interface RawAnswer {
  readonly code: number;
  readonly text: string;
  /** It shows what an earlier deploy will write, and the real run may write something else. */
  readonly isUncertain?: boolean;
}

export type FieldValidation = 'Strict' | 'Warn' | 'Ignore';

/** There is no verb for deleting: a DELETE with a body ignores `dryRun` in the query, and really deletes. */
export interface DryRunRequest extends Wanted {
  readonly verb: 'create' | 'replace' | 'apply' | 'strategic-patch' | 'merge-patch' | 'json-patch';
  readonly body: Json;
  readonly fieldManager: string;
  /** Not sent if absent; the server then warns. */
  readonly fieldValidation?: FieldValidation;
  /** For `apply`. */
  readonly force?: boolean;
  readonly subresource?: string;
}

export type DryRunResult =
  | { readonly accepted: true; readonly object: KubeObject; readonly warnings: readonly string[] }
  | { readonly accepted: false; readonly status: Status };

/** A refusal, from the server's `Status`. */
export interface Status {
  readonly code: number;
  readonly reason: string;
  readonly message: string;
  /** `details.kind` and `details.name`: what was not found, for one. */
  readonly kind?: string;
  readonly name?: string;
  readonly causes: readonly { readonly reason: string; readonly message: string; readonly field: string }[];
}
