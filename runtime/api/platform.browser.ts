// Stands in for platform.ts in a page or a worker, which has no files and no native code.
import { OpsmithError } from '../core/index.ts';
import { joinBytes } from './bytes.ts';
import type * as node from './platform.ts';

function noFiles(): never {
  throw new OpsmithError('A browser has no files. Pass text or bytes in place of a path.');
}

export const HAS_FILES: typeof node.HAS_FILES = false;
export const readBinaryFile: typeof node.readBinaryFile = noFiles;
export const readModelFile: typeof node.readModelFile = noFiles;
export const replaceFile: typeof node.replaceFile = noFiles;
export const loadLocal: typeof node.loadLocal = noFiles;

export const sha256: typeof node.sha256 = async (pieces) =>
  new Uint8Array(await crypto.subtle.digest('SHA-256', joinBytes(pieces)));

export const availableParallelism: typeof node.availableParallelism = () => navigator.hardwareConcurrency;
export const whyNativeIsUnavailable: typeof node.whyNativeIsUnavailable = () => 'this is a browser.';
export const native: typeof node.native = undefined;

export const whyThreadsAreUnavailable: typeof node.whyThreadsAreUnavailable = () =>
  typeof SharedArrayBuffer === 'undefined' ? 'the page is not cross-origin isolated' : undefined;
