import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asciiOnly } from '@millrace/contracts';
import getPort from 'get-port';
import { launchKafka } from './native/kafka.js';
import { QUICK_START } from './native/recipe.js';
import { settingsPath } from './paths.js';
import { type PrivateServer, startPrivately } from './private-server.js';
import { LOOPBACK, replies } from './probes.js';
import { KAFKA_HELLO } from './servers.js';

type Settings = Readonly<Record<string, string | number | boolean>>;
type Ports = Readonly<Record<string, number>>;

export interface PrivateKafkaOptions {
  /** One by default. Each is also a controller, so more than half must be up. */
  readonly brokers?: number;
  /** Further listeners, by a name in lower case. `SSL` ones demand a client certificate. */
  readonly listeners?: Readonly<Record<string, 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL'>>;
  /** The brokers' identity, as PEM. They trust the clients that `ca` signed. */
  readonly tls?: { readonly key: string; readonly cert: string; readonly ca: string };
  /** Passwords by user, for PLAIN and both SCRAMs. None may hold `"` or `\`. */
  readonly users?: Readonly<Record<string, string>>;
  /** Turns OAUTHBEARER on, for tokens signed by a key of the set `jwks`. */
  readonly oauth?: { readonly jwks: object; readonly audience: string };
  /** Refuses what no ACL allows, except on the open listener. */
  readonly authorizer?: boolean;
  /** Over all the others. */
  readonly settings?: Settings;
}

export interface PrivateKafka {
  /** The broker at index `i` has the id `i + 1`. */
  readonly nodes: readonly PrivateServer[];
  /** Each broker's `host:port`. By default those of the open listener: plain text, with every right. */
  addresses(listener?: string): string[];
  remove(): Promise<void>;
}

const OPEN = 'plaintext';
const CONTROLLER = 'controller';
const SCRAM_BITS = [256, 512];
const SCRAM_ROUNDS = 4096;
const SECURITY = 'org.apache.kafka.common.security';

function clusterSettings(ports: readonly Ports[], index: number, { listeners }: PrivateKafkaOptions): Settings {
  const protocols = Object.entries({ [OPEN]: 'PLAINTEXT', [CONTROLLER]: 'PLAINTEXT', ...listeners });
  const urls = protocols.map(([name]) => `${name.toUpperCase()}://${LOOPBACK}:${ports[index][name]}`).join();
  const copies = Math.min(3, ports.length);
  return {
    'node.id': index + 1,
    listeners: urls,
    'advertised.listeners': urls,
    'listener.security.protocol.map': protocols.map(([name, protocol]) => `${name.toUpperCase()}:${protocol}`).join(),
    'controller.quorum.voters': ports.map((own, i) => `${i + 1}@${LOOPBACK}:${own[CONTROLLER]}`).join(),
    'offsets.topic.replication.factor': copies,
    'transaction.state.log.replication.factor': copies,
    'transaction.state.log.min.isr': Math.max(1, copies - 1),
    // The default takes 128 MB of the heap.
    'log.cleaner.dedupe.buffer.size': 8 * 1024 * 1024,
  };
}

function saslSettings(listener: string, { users = {}, oauth }: PrivateKafkaOptions, jwksUrl: string): Settings {
  const prefix = `listener.name.${listener}`;
  const passwords = Object.entries(users).map(([user, password]) => ` user_${user}="${password}"`);
  return {
    [`${prefix}.sasl.enabled.mechanisms`]: `PLAIN,SCRAM-SHA-256,SCRAM-SHA-512${oauth ? ',OAUTHBEARER' : ''}`,
    [`${prefix}.plain.sasl.jaas.config`]: `${SECURITY}.plain.PlainLoginModule required${passwords.join('')};`,
    [`${prefix}.scram-sha-256.sasl.jaas.config`]: `${SECURITY}.scram.ScramLoginModule required;`,
    [`${prefix}.scram-sha-512.sasl.jaas.config`]: `${SECURITY}.scram.ScramLoginModule required;`,
    ...(oauth && {
      [`${prefix}.oauthbearer.sasl.jaas.config`]: `${SECURITY}.oauthbearer.OAuthBearerLoginModule required;`,
      [`${prefix}.oauthbearer.sasl.server.callback.handler.class`]: `${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler`,
      'sasl.oauthbearer.jwks.endpoint.url': jwksUrl,
      'sasl.oauthbearer.expected.audience': oauth.audience,
      // The default of Kafka 4.1.1 checks neither signature nor audience.
      'sasl.oauthbearer.jwt.validator.class': `${SECURITY}.oauthbearer.BrokerJwtValidator`,
    }),
  };
}

function securitySettings(options: PrivateKafkaOptions, jwksUrl: string): Settings {
  const { listeners = {}, tls, authorizer } = options;
  const ofListeners = Object.entries(listeners).flatMap(([name, protocol]) =>
    Object.entries(
      protocol === 'SSL'
        ? { [`listener.name.${name}.ssl.client.auth`]: 'required' }
        : saslSettings(name, options, jwksUrl),
    ),
  );
  return {
    ...Object.fromEntries(ofListeners),
    ...(tls && {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.key': tls.key,
      'ssl.keystore.certificate.chain': tls.cert,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.certificates': tls.ca,
    }),
    ...(authorizer && {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
    }),
  };
}

/** Salted here, since Kafka's tool cannot parse every password. */
function scramCredential(user: string, password: string, bits: number): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ROUNDS, bits / 8, `sha${bits}`).toString('base64');
  const parts = `iterations=${SCRAM_ROUNDS},salt="${salt.toString('base64')}",saltedpassword="${salted}"`;
  return `SCRAM-SHA-${bits}=[name=${user},${parts}]`;
}

function startNode(ports: readonly Ports[], index: number, options: PrivateKafkaOptions): Promise<PrivateServer> {
  const port = ports[index][OPEN];
  return startPrivately({
    name: 'kafka',
    port,
    launch: async (daemon) => {
      const [settingsFile, jwksFile] = ['kafka.properties', 'jwks.json'].map((name) => join(daemon.folder, name));
      const jwksUrl = `file://${jwksFile}`;
      if (options.oauth) await writeFile(jwksFile, JSON.stringify(options.oauth.jwks));
      const own = { ...clusterSettings(ports, index, options), ...securitySettings(options, jwksUrl) };
      // Of two lines with one name, the later holds.
      const lines = Object.entries({ ...own, ...options.settings }).map(
        ([name, value]) => `${name}=${asciiOnly(String(value))}`,
      );
      await writeFile(settingsFile, [await readFile(settingsPath('kafka.properties'), 'utf8'), ...lines].join('\n'));
      const scrams = Object.entries(options.users ?? {}).flatMap(([user, password]) =>
        SCRAM_BITS.flatMap((bits) => ['--add-scram', scramCredential(user, password, bits)]),
      );
      const java = ['-Xmx384m', QUICK_START, `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${jwksUrl}`];
      await launchKafka(daemon, settingsFile, java, scrams);
    },
    isReady: () => replies(port, KAFKA_HELLO),
  });
}

/** Starts a throwaway cluster on loopback. */
export async function startKafka(options: PrivateKafkaOptions = {}): Promise<PrivateKafka> {
  const ports = Array.from({ length: options.brokers ?? 1 }, (): Record<string, number> => ({}));
  for (const own of ports) {
    for (const name of [OPEN, CONTROLLER, ...Object.keys(options.listeners ?? {})]) {
      own[name] = await getPort({ host: LOOPBACK });
    }
  }
  // Together, since none answers until they have elected a controller.
  const nodes = await Promise.all(ports.map((_, index) => startNode(ports, index, options)));
  return {
    nodes,
    addresses: (listener = OPEN) => ports.map((own) => `${LOOPBACK}:${own[listener]}`),
    async remove() {
      await Promise.all(nodes.map((node) => node.remove()));
    },
  };
}
