import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { startContainer } from '../container.js';

/**
 * Starts a pod's one container, with the volumes and variables that its spec asks for.
 * `read(kind, name)` gives the data of a ConfigMap or a Secret, and `claimed(name)` the folder of a claim.
 */
export async function startPod({ metadata, spec }, { args = spec.containers[0].args, address, folder, read, claimed }) {
  const [{ env, volumeMounts }] = spec.containers;

  async function folderOf({ name, configMap, projected, emptyDir, persistentVolumeClaim }) {
    if (persistentVolumeClaim) return claimed(persistentVolumeClaim.claimName);
    if (!(configMap ?? projected ?? emptyDir)) throw new Error(`Volume ${name} is of a kind that is not imitated.`);
    const files = configMap ? await read('configmaps', configMap.name) : {};
    for (const { secret } of projected?.sources ?? []) {
      for (const { key, path } of secret.items) files[path] = (await read('secrets', secret.name))[key];
    }
    const root = join(folder, name);
    mkdirSync(root, { recursive: true });
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
    return root;
  }

  async function valueOf({ value, valueFrom: { fieldRef, secretKeyRef } = {} }) {
    if (fieldRef) return { 'status.podIP': address, 'spec.nodeName': spec.nodeName }[fieldRef.fieldPath];
    return secretKeyRef ? (await read('secrets', secretKeyRef.name))[secretKeyRef.key] : value.replaceAll('$$', '$');
  }

  const mounts = volumeMounts.map(async ({ name, mountPath, readOnly }) => ({
    from: await folderOf(spec.volumes.find((volume) => volume.name === name)),
    to: mountPath,
    readOnly,
  }));
  return startContainer({
    args,
    env: Object.fromEntries(await Promise.all(env.map(async (variable) => [variable.name, await valueOf(variable)]))),
    mounts: await Promise.all(mounts),
    hostname: spec.hostname ?? metadata.name,
    user: spec.securityContext.runAsUser,
  });
}
