import { execFileSync } from 'node:child_process';
import { until } from '../rig/until.js';
import { UPLOAD } from './steps.js';

const NO_ROOM = JSON.stringify({
  RemoteException: {
    exception: 'IOException',
    message: 'File could only be written to 0 of the 1 minReplication nodes. There are 1 datanode(s) running.',
  },
});

/** The DataNode refuses several uploads in a row, as it does when its disks are full. */
async function fillHdfs({ instance: { network }, random, patienceMs }) {
  let refused = 0;
  for (const most = random.int(2, 6); refused < most; refused++) {
    const request = await network.hold(UPLOAD, patienceMs);
    if (!request) break;
    request.answer(
      `HTTP/1.1 403 Forbidden\r\nContent-Length: ${NO_ROOM.length}\r\nConnection: close\r\n\r\n${NO_ROOM}`,
    );
  }
  return refused > 0 && `${refused} uploads refused`;
}

/** A limit on the size of its files fails the writes of this one process, part of the way. */
async function fillCache({ instance: { process: victim }, random, patienceMs }) {
  const limit = (bytes) =>
    victim.running && execFileSync('prlimit', [`--pid=${victim.child.pid}`, `--fsize=${bytes}:`]);
  const [bytes, seen] = [random.pick([0, 100, 1500]), victim.stderr.length];
  limit(bytes);
  const noticed = await until(() => victim.stderr.includes('EFBIG', seen), patienceMs);
  limit('unlimited');
  return noticed && `after ${bytes} bytes`;
}

export const diskFaults = [
  { name: 'full-disk-hdfs', weight: 4, among: ['acid-ingester', 'hdfs-sink'], strike: fillHdfs },
  { name: 'full-disk-cache', weight: 4, among: ['acid-ingester'], strike: fillCache },
];
