/** A problem with a JDBC URL. Its message quotes no value. */
export class UrlProblem extends Error {}

const SECRET = /(password|pwd)$/i;

/** The `name=value;...` of a JDBC URL. Names are matched in any case, and each is taken once. */
export class JdbcOptions {
  private readonly left = new Map<string, { name: string; value: string; afterSecret: boolean }>();

  constructor(text = '') {
    let afterSecret = false;
    for (const option of text.split(';').filter((part) => part.trim())) {
      const [, name, value] = /^\s*([\w.:-]+)\s*=(.*)$/s.exec(option) ?? [];
      if (!name) throw new UrlProblem('an option is not name=value; write ; ? # and % in a value as %3B %3F %23 %25');
      if (this.left.has(name.toLowerCase())) throw new UrlProblem(`the option ${name} is given twice`);
      this.left.set(name.toLowerCase(), { name, value: decoded(value), afterSecret });
      afterSecret = SECRET.test(name);
    }
  }

  /** The value of the first of these spellings. */
  text(...names: string[]): string | undefined {
    const values = names.map((name) => this.left.get(name.toLowerCase())?.value);
    for (const name of names) this.left.delete(name.toLowerCase());
    return values.find(Boolean);
  }

  choice<const T extends string>(choices: readonly T[], ...names: string[]): T | undefined {
    const value = this.text(...names)?.trim();
    const choice = choices.find((one) => one.toLowerCase() === value?.toLowerCase());
    if (value !== undefined && !choice) throw new UrlProblem(`${names[0]} must be one of ${choices.join(', ')}`);
    return choice;
  }

  flag(...names: string[]): boolean | undefined {
    const value = this.choice(['true', 'false', '1', '0'], ...names);
    return value && (value === 'true' || value === '1');
  }

  /** Those whose names start with `prefix`, by the rest of the name. */
  under(prefix: string): [name: string, value: string][] {
    const found = [...this.left].filter(([key]) => key.startsWith(prefix));
    for (const [key] of found) this.left.delete(key);
    return found.map(([, { name, value }]) => [name.slice(prefix.length), value]);
  }

  refuseRest(): void {
    // What follows a password may be the rest of it.
    const names = [...this.left.values()].map(({ name, afterSecret }) =>
      afterSecret ? 'the one after the password (write ; in a password as %3B)' : name,
    );
    if (names.length > 0) throw new UrlProblem(`these options are not supported: ${names.join(', ')}`);
  }
}

function decoded(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    throw new UrlProblem('write % in a value as %25');
  }
}
