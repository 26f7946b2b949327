import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { debianPackages } from '@millrace/stack';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, vi } from 'vitest';

const headlessShell = debianPackages('chromium', ['chromium-headless-shell'], { withNeeds: true });

async function findChromium() {
  const installed = process.env.PATH.split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));
  if (installed) return { executablePath: installed };
  const folder = await headlessShell();
  const libraries = join(folder, `usr/lib/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`);
  const LD_LIBRARY_PATH = [libraries, join(libraries, 'pulseaudio')].join(delimiter);
  return {
    executablePath: join(folder, 'usr/lib/chromium/chromium-headless-shell'),
    env: { ...process.env, LD_LIBRARY_PATH },
  };
}

/** A page in Chromium. `complaints` gathers its errors, breaches of its policy, and requests to other sites. */
export async function openPage(address) {
  const browser = await chromium.launch({ ...(await findChromium()), args: ['--disable-gpu', '--disable-quic'] });
  onTestFinished(() => browser.close());
  const url = await address;
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, reducedMotion: 'reduce' });
  const complaints = [];
  page.on('pageerror', ({ message }) => complaints.push(message));
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || complaints.push(request.url()));
  await page.goto(url);
  return { page, complaints };
}

/** Waits until what `selector` finds has these texts. */
export function expectTexts(page, selector, expected) {
  const check = async () => expect(await page.locator(selector).allTextContents(), selector).toEqual(expected);
  return vi.waitFor(check, { timeout: 60_000, interval: 100 });
}

/** The address that a `millrace run` has logged. */
export function consoleUrl(started) {
  const find = () => /"url":"([^"]+)"/.exec(started.stderr)?.[1] ?? expect.fail(`No console yet. ${started.stderr}`);
  return vi.waitFor(find, { timeout: 60_000, interval: 100 });
}
