import type { Config } from '@millrace/config';
import type { ServiceApp } from '@millrace/service';

/** A section of the config that has an entry, of one type if that is given. */
export type Need = readonly [section: keyof Pick<Config, 'sources' | 'sinks'>, type?: string];

interface ServiceEntry {
  /** Without these the service has nothing to do. */
  readonly needs: readonly Need[];
  readonly load: () => Promise<{ app: ServiceApp }>;
}

/** In the order in which records flow. The verifier is first, so that `--once` makes the repairs that it asks for. */
export const SERVICES = {
  verifier: {
    needs: [
      ['sources', 'mysql'],
      ['sinks', 'acid'],
    ],
    load: () => import('@millrace/verifier'),
  },
  'mysql-source': { needs: [['sources', 'mysql']], load: () => import('@millrace/mysql-source') },
  'log-source': { needs: [['sources', 'log']], load: () => import('@millrace/log-source') },
  'drift-detector': { needs: [['sinks']], load: () => import('@millrace/drift-detector') },
  'acid-ingester': { needs: [['sinks', 'acid']], load: () => import('@millrace/acid-ingester') },
  'hdfs-sink': { needs: [['sinks', 'hdfs']], load: () => import('@millrace/hdfs-sink') },
  console: { needs: [], load: () => import('@millrace/console') },
} satisfies Record<string, ServiceEntry>;

export type ServiceName = keyof typeof SERVICES;
export const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[];
