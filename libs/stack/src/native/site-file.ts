export type Settings = Readonly<Record<string, string | number | boolean>>;

/** A Hadoop site file, with `settings` after those of `base`. Of two with one name, the later counts. */
export function siteFile(settings: Settings, base = '<configuration></configuration>'): string {
  const properties = Object.entries(settings).map(
    ([name, value]) => `<property><name>${name}</name><value><![CDATA[${value}]]></value></property>\n`,
  );
  return base.replace('</configuration>', (end) => properties.join('') + end);
}
