import { createServer, type Server, type ServerResponse } from 'node:http';
import type { ProbesConfig } from '@millrace/config';
import { listen } from './listen.js';
import type { Metrics } from './metrics.js';

/** Neither probe looks at other servers: restarting a pod mends no outage and no parked table. */
export async function serveProbes(config: ProbesConfig, metrics: Metrics, isReady: () => boolean): Promise<Server> {
  const server = createServer((request, response) => {
    response.setHeader('connection', 'close');
    const [path] = (request.url ?? '').split('?');
    if (path === '/metrics') return void scrape(metrics, response);
    const passes = path === '/livez' ? metrics.liveness.isAlive : path === '/readyz' ? isReady() : undefined;
    response.writeHead(passes === undefined ? 404 : passes ? 200 : 503).end();
  });
  await listen(server, config, 'probes');
  return server;
}

async function scrape(metrics: Metrics, response: ServerResponse): Promise<void> {
  const text = await metrics.scrape().catch(() => undefined);
  response.writeHead(text === undefined ? 500 : 200, { 'content-type': metrics.contentType }).end(text);
}
