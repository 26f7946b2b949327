import { stackDown, stackStatus, stackUp } from '@millrace/stack';
import { quiet } from '../../support/scenario.js';

async function restartMysql({ rig, random }) {
  const { mysql } = rig.servers;
  const crashes = random.oneIn(2);
  await rig.mysql.schemaTurns.take(async () => {
    await (crashes ? mysql.kill() : mysql.stop());
    await mysql.start();
  });
  return crashes ? 'after a crash' : 'after a shutdown';
}

async function restartOnTheStack(server) {
  try {
    await stackDown({ servers: [server] });
    const { state } = (await stackStatus()).servers.find(({ name }) => name === server);
    return state === 'down' && 'it was down';
  } finally {
    await stackUp(quiet);
  }
}

export const restartFaults = [
  { name: 'restart-mysql', weight: 2, needsOwnServers: true, strike: restartMysql },
  ...['registry', 'namenode', 'datanode', 'metastore'].map((server) => ({
    name: `restart-stack-${server}`,
    weight: 1,
    strike: () => restartOnTheStack(server),
  })),
].map((kind) => ({ ...kind, takes: 'a server' }));
