import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { urlOf } from './scalars.js';

const DEFAULT_PORTS = { http: 9870, https: 9871 };

export type Properties = ReadonlyMap<string, string>;

export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === 'true';
}

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

function textOf(element: string, property: string): string | undefined {
  return new RegExp(`<${element}>\\s*(.*?)\\s*</${element}>`, 's')
    .exec(property)?.[1]
    .replace(
      /<!\[CDATA\[(.*?)\]\]>|&#(\d+|x[\da-fA-F]+);|&(\w+);/gs,
      (whole, raw?: string, code?: string, name = '') =>
        code ? String.fromCodePoint(Number(`0${code}`)) : (raw ?? ENTITIES[name as string] ?? whole),
    );
}

/** The properties of a file such as core-site.xml; none if the directory or the file is absent. */
export function hadoopProperties(confDirectory: string | undefined, name: string): Map<string, string> {
  const file = confDirectory && join(confDirectory, name);
  const xml = file && existsSync(file) ? readFileSync(file, 'utf8').replace(/<!--.*?-->/gs, '') : '';
  const properties = new Map<string, string>();
  for (const property of xml.match(/<property\b.*?<\/property>/gs) ?? []) {
    const [key, value] = [textOf('name', property), textOf('value', property)];
    if (key && value) properties.set(key, value);
  }
  return properties;
}

/** The NameNodes behind an `hdfs://` location, as the directory's hdfs-site.xml names them, or else on the usual port. */
export function webHdfsUrls(location: string, confDirectory: string | undefined): string[] {
  const host = urlOf(location)?.hostname || 'localhost';
  const site = hadoopProperties(confDirectory, 'hdfs-site.xml');
  const scheme = site.get('dfs.http.policy') === 'HTTPS_ONLY' ? 'https' : 'http';
  const key = `dfs.namenode.${scheme}-address`;
  const nameNodes = site.get(`dfs.ha.namenodes.${host}`)?.split(',');
  const addresses = nameNodes?.map((id) => site.get(`${key}.${host}.${id.trim()}`)) ?? [
    site.get(`${key}.${host}`) ?? site.get(key),
  ];
  return addresses.map(
    (address = `${host}:${DEFAULT_PORTS[scheme]}`) => `${scheme}://${address.replace(/^0\.0\.0\.0:/, `${host}:`)}`,
  );
}
