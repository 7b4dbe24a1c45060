// What the server accepts in a container, and the kubelet then refuses.
import { getIn, stringAt, type Json } from '../../objects/json.js';
import type { Fault } from '../fault.js';
import type { Subject } from '../subjects.js';
import { containersOf, podPath, type Container, type Pod } from '../workload.js';

/** `pod` is the one that admission gives, since a webhook may put these right. */
export function containerFaults({ workload, isCheckedInFull }: Subject, pod: Pod): Fault[] {
  if (!isCheckedInFull) return [];
  const written = new Set(containersOf(workload.pod.spec).map(({ name }) => name));
  const containers = containersOf(pod.spec).filter(({ name }) => written.has(name));
  return containers.flatMap((container) => {
    const pathOf = (field: string): string => podPath(workload, ...container.path, field);
    return [...imageFaults(container, pathOf('image')), ...rootFaults(container, pod, pathOf('securityContext'))];
  });
}

function imageFaults({ name, fields }: Container, path: string): Fault[] {
  const image = stringAt(fields, 'image') ?? '';
  // OpenShift fills a blank one in from an image stream.
  const flaw = image.trim() === '' ? undefined : flawInImage(image);
  if (!flaw) return [];
  return [
    {
      code: 'container-invalid',
      about: `image ${image}`,
      message: `the image ${JSON.stringify(image)} of container ${name} cannot be parsed: ${flaw}`,
      path,
      hint: `Write it as registry/name:tag. A tag holds only letters, digits, "_", "." and "-".`,
    },
  ];
}

const HOST = /^(\[[\da-f:]+\]|[a-z\d]([a-z\d.-]*[a-z\d])?)(:\d+)?$/i;
const PATH_PART = /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(sha256:[\da-f]{64}|sha384:[\da-f]{96}|sha512:[\da-f]{128})$/;
const LONGEST_NAME = 255;

/** By the grammar of an image reference, which every container runtime shares. */
export function flawInImage(image: string): string | undefined {
  const [tagged = '', ...digests] = image.split('@');
  if (digests.length > 0 && !DIGEST.test(digests.join('@'))) return 'its digest is not valid';
  const colon = tagged.lastIndexOf(':');
  const hasTag = colon > tagged.lastIndexOf('/');
  if (hasTag && !TAG.test(tagged.slice(colon + 1))) return 'its tag is not valid';

  const parts = (hasTag ? tagged.slice(0, colon) : tagged).split('/');
  const path = parts.length > 1 && HOST.test(parts[0] ?? '') ? parts.slice(1) : parts;
  if (path.join('/').length > LONGEST_NAME) return 'its name is too long';
  if (path.every((part) => PATH_PART.test(part))) return undefined;
  return path.every((part) => PATH_PART.test(part.toLowerCase()))
    ? 'its name must be in lower case'
    : 'its name is not valid';
}

function rootFaults({ name, fields }: Container, { spec }: Pod, path: string): Fault[] {
  const setting = (field: string): Json | undefined =>
    getIn(fields, ['securityContext', field]) ?? getIn(spec, ['securityContext', field]);
  if (setting('runAsNonRoot') !== true || setting('runAsUser') !== 0) return [];
  return [
    {
      code: 'container-invalid',
      about: `user of ${name}`,
      message: `container ${name} has runAsNonRoot, and runs as user 0`,
      path,
      hint: 'Give it another runAsUser, or set runAsNonRoot to false for it.',
    },
  ];
}
