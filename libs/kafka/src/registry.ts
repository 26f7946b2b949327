/** The part of Confluent's REST interface that we need, as both Confluent's registry and Apicurio serve it. */
import { STATUS_CODES } from 'node:http';
import type { RegistryConfig } from '@millrace/config';
import type { SchemaRegistry, SubjectVersion } from '@millrace/contracts';
import { type ErrorCode, MillraceError, Turns } from '@millrace/core';
import { basicLogin } from '@millrace/network';
import { z } from 'zod';
import { withoutSecrets } from './faults.js';
import { type JsonAnswer, JsonServer } from './json-server.js';

const PING_MS = 4000;
const SILENCE_MS = 10_000;
const CONCURRENT_REQUESTS = 8;
const CACHED_CHARACTERS = 8_000_000;
const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';

/** No such subject, version or schema. A wrong URL gives a 404 too, but none of these. */
const absence = z.object({ error_code: z.literal([40401, 40402, 40403]) });
const subjectVersion = z.object({ id: z.int(), schema: z.string() });
const complaint = z.object({ message: z.string() });

type Meaning = readonly [code: ErrorCode, remedy: string];

const NOT_A_REGISTRY: Meaning = [
  'bad-config',
  "Check registry.url; for Apicurio it ends in /apis/ccompat/v6, and for Confluent's it has no path.",
];
const PASSING: Meaning = ['server-fault', "Millrace tries again. If it goes on, look at the registry's log."];
const SCHEMA_REFUSED: Meaning = [
  'unsupported',
  'Let this subject be written to, with compatibility NONE and no other rule: the table has already changed.',
];
const MEANINGS: Readonly<Record<number, Meaning | undefined>> = {
  401: ['access-denied', 'Give registry.user and registry.password, or registry.token, a login that it accepts.'],
  403: ['missing-grant', "Allow it in the registry's access rules."],
  408: PASSING,
  409: SCHEMA_REFUSED,
  413: ['limit-exceeded', "Raise the registry's limit on the size of a schema."],
  422: SCHEMA_REFUSED,
  429: PASSING,
};

interface Answer extends JsonAnswer {
  readonly request: string;
}

export class Registry implements SchemaRegistry {
  private readonly turns = new Turns(CONCURRENT_REQUESTS);
  /** An id's text never changes. A subject's versions can, when it is deleted. */
  private readonly texts = new Map<number, string>();
  /** Each subject's ids by version number, as last seen. */
  private readonly subjects = new Map<string, ReadonlyMap<number, number>>();
  private cachedCharacters = 0;
  private readonly server: JsonServer;
  private readonly authorization: string | undefined;

  constructor(private readonly config: RegistryConfig) {
    const { url, tls, user, password = '', token } = config;
    this.server = new JsonServer({ name: 'The schema registry', url, tls, section: 'registry', urlKey: 'url' });
    this.authorization = token ? `Bearer ${token}` : user && basicLogin(user, password);
  }

  async ping(): Promise<void> {
    this.expect(z.array(z.string()), await this.ask('GET', '/schemas/types', undefined, PING_MS));
  }

  async byId(id: number): Promise<string | undefined> {
    const cached = this.texts.get(id);
    if (cached !== undefined) return cached;
    const found = await this.find(z.object({ schema: z.string() }), `/schemas/ids/${id}`);
    if (found) this.remember(id, found.schema);
    return found?.schema;
  }

  /** It reads only the versions that are new, and the last known one, which shows whether the subject was made again. */
  async versions(subject: string): Promise<SubjectVersion[]> {
    const path = `/subjects/${encodeURIComponent(subject)}/versions`;
    const numbers = ((await this.find(z.array(z.int()), path)) ?? []).sort((a, b) => a - b);
    const known = this.subjects.get(subject) ?? new Map<number, number>();
    const last = numbers.findLast((number) => known.has(number));
    const versions = await Promise.all(
      numbers.map(async (number) => {
        const id = known.get(number) ?? NaN;
        const schema = number === last ? undefined : this.texts.get(id);
        return schema === undefined ? this.find(subjectVersion, `${path}/${number}`) : { id, schema };
      }),
    );
    this.subjects.delete(subject);
    if (last !== undefined && versions[numbers.indexOf(last)]?.id !== known.get(last)) return this.versions(subject);
    const ids = new Map<number, number>();
    for (const [index, version] of versions.entries()) {
      if (!version) continue;
      ids.set(numbers[index], version.id);
      if (!this.texts.has(version.id)) this.remember(version.id, version.schema);
    }
    if (ids.size > 1) this.subjects.set(subject, ids);
    return versions.filter((version) => version !== undefined);
  }

  /** Returns the id, which is the same each time. The subject gets compatibility NONE first. */
  async register(subject: string, schema: string): Promise<number> {
    const name = encodeURIComponent(subject);
    const setting = await this.ask('PUT', `/config/${name}`, { compatibility: 'NONE' });
    // That is Apicurio's answer when the subject has no rule to remove.
    if (setting.status !== 404) this.expect(z.unknown(), setting);
    return this.expect(z.object({ id: z.int() }), await this.ask('POST', `/subjects/${name}/versions`, { schema })).id;
  }

  private remember(id: number, text: string): void {
    if (this.cachedCharacters > CACHED_CHARACTERS) {
      this.texts.clear();
      this.subjects.clear();
      this.cachedCharacters = 0;
    }
    this.texts.set(id, text);
    this.cachedCharacters += text.length;
  }

  private async find<T>(shape: z.ZodType<T>, path: string): Promise<T | undefined> {
    const answer = await this.ask('GET', path);
    return answer.status === 404 && absence.safeParse(answer.json).success ? undefined : this.expect(shape, answer);
  }

  private expect<T>(shape: z.ZodType<T>, { request, status, json }: Answer): T {
    const result = shape.safeParse(json);
    if (status < 300 && result.success) return result.data;
    const [code, remedy] = MEANINGS[status] ?? (status >= 500 ? PASSING : NOT_A_REGISTRY);
    const said = complaint.safeParse(json).data?.message ?? (MEANINGS[status] ? STATUS_CODES[status] : undefined);
    const secrets = [this.authorization?.split(' ')[1], this.config.password];
    const detail = said ? withoutSecrets(said, secrets).slice(0, 300) : 'not what a schema registry says';
    const message = `${this.server.title} answered ${request} with ${status} (${detail}).`;
    throw new MillraceError(code, message, remedy);
  }

  private ask(method: string, path: string, content?: object, silenceMs = SILENCE_MS): Promise<Answer> {
    const headers = {
      accept: `${MEDIA_TYPE}, application/json`,
      ...(content && { 'content-type': MEDIA_TYPE }),
      ...(this.authorization && { authorization: this.authorization }),
    };
    const request = { method, path, headers, body: content && JSON.stringify(content), silenceMs };
    return this.turns.take(async () => ({ request: `${method} ${path}`, ...(await this.server.ask(request)) }));
  }
}
