import { readFile } from 'node:fs/promises';

export interface Content {
  readonly type: string;
  readonly body: Buffer | string;
}

const KINDS: Readonly<Record<string, readonly [type: string, folder: string]>> = {
  html: ['text/html', '../public/'],
  css: ['text/css', '../public/'],
  svg: ['image/svg+xml', '../public/'],
  js: ['text/javascript', './browser/'],
};

/** One of the page's own files. The pattern admits no folder, so no path leads anywhere else. */
export async function assetAt(path: string): Promise<Content | undefined> {
  const [, name, extension] = /^\/([a-z-]{1,64}\.(html|css|svg|js))$/.exec(path === '/' ? '/index.html' : path) ?? [];
  if (!name) return undefined;
  const [type, folder] = KINDS[extension];
  try {
    return { type, body: await readFile(new URL(folder + name, import.meta.url)) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
