/** Partial JSON updates (sql-common/json_diff.h), applied to the document that they changed. */
import type { ByteWriter } from '@millrace/core';
import { type ByteCursor, damaged } from './byte-cursor.js';
import { putAscii } from './decoder.js';
import { JsonContainer, jsonRoot, JsonType, type JsonValue, printJsonValue, printLimit } from './json.js';
import { printString } from './json-scalars.js';

const Operation = { Replace: 0, Insert: 1, Remove: 2 } as const;

/** A container that a path led through. All else stays in its binary form. */
interface Opened {
  /** Absent in an array. */
  readonly keys: Buffer[] | undefined;
  readonly values: Node[];
}
type Node = JsonValue | Opened;

/** A member's name, or an array index, which counts from the end if it is negative. */
type Step = Buffer | number;

const MAX_STEPS = 128;

function parsePath(path: string): Step[] {
  const step = /\.("(?:[^"\\]|\\.)*")|\.([^.["]+)|\[(\d+)\]|\[last(?: ?- ?(\d+))?\]/suy;
  const steps: Step[] = [];
  for (step.lastIndex = 1; step.lastIndex < path.length;) {
    const match = step.exec(path);
    if (!match || steps.length > MAX_STEPS) throw damaged('a JSON update has a path that cannot be read');
    const [, quoted, plain, index, fromLast] = match as (string | undefined)[];
    const name = quoted === undefined ? plain : unquote(quoted);
    steps.push(name === undefined ? Number(index ?? -1 - Number(fromLast ?? 0)) : Buffer.from(name));
  }
  return steps;
}

function unquote(quoted: string): string {
  try {
    return JSON.parse(quoted) as string;
  } catch {
    throw damaged('a JSON update has a path that cannot be read');
  }
}

const misfit = (): Error => damaged('a JSON update does not fit its document');

function open(node: Node): Opened {
  if ('values' in node) return node;
  if (node.type > JsonType.LargeArray) throw misfit();
  const { bytes } = node;
  const entries = new JsonContainer(node.type, bytes, node.at, node.end);
  const each = <T>(make: (index: number) => T): T[] => Array.from({ length: entries.count }, (_, i) => make(i));
  return {
    keys: entries.isObject ? each((i) => bytes.subarray(entries.keyStart(i), entries.keyEnd(i))) : undefined,
    values: each((i) => ({ type: entries.valueType(i), bytes, at: entries.valueStart(i), end: entries.end })),
  };
}

/** Where the step leads, or where its value belongs. Members are ordered by length, then by their bytes. */
function locate({ keys, values }: Opened, step: Step): { index: number; exists: boolean } {
  if (typeof step === 'number') {
    if (keys) throw misfit();
    const index = step < 0 ? values.length + step : step;
    return { index: Math.max(0, Math.min(index, values.length)), exists: index >= 0 && index < values.length };
  }
  if (!keys) throw misfit();
  const index = keys.findIndex((key) => (key.length - step.length || key.compare(step)) >= 0);
  return index < 0 ? { index: keys.length, exists: false } : { index, exists: keys[index].equals(step) };
}

/** `value` is absent for a removal. */
function apply(node: Node, steps: readonly Step[], operation: number, value: Node | undefined): Node {
  if (steps.length === 0) return value ?? node;
  const [step, ...rest] = steps;
  const parent = open(node);
  const { index, exists } = locate(parent, step);
  if (rest.length === 0 && operation === Operation.Insert && value && !(exists && parent.keys)) {
    if (typeof step !== 'number') parent.keys?.splice(index, 0, step);
    parent.values.splice(index, 0, value);
  } else if (!exists) throw misfit();
  else if (rest.length === 0 && !value) {
    parent.keys?.splice(index, 1);
    parent.values.splice(index, 1);
  } else parent.values[index] = apply(parent.values[index], rest, operation, value);
  return parent;
}

function print(node: Node, out: ByteWriter, limit: number): void {
  if (out.length > limit) throw damaged('a JSON document refers to itself');
  if (!('values' in node)) return printJsonValue(node, out);
  const { keys, values } = node;
  putAscii(out, keys ? '{' : '[');
  values.forEach((value, index) => {
    if (index > 0) putAscii(out, ', ');
    if (keys) {
      printString(keys[index], 0, keys[index].length, out);
      putAscii(out, ': ');
    }
    print(value, out, limit);
  });
  putAscii(out, keys ? '}' : ']');
}

export function printUpdatedJson(before: JsonValue, diffs: ByteCursor, out: ByteWriter): void {
  const limit = printLimit(out, before.end - before.at + diffs.end - diffs.at);
  let document: Node = before;
  while (!diffs.done) {
    const operation = diffs.uint(1);
    if (operation > Operation.Remove) throw damaged(`a JSON update has operation ${operation}`);
    const steps = parsePath(diffs.text(diffs.packed()));
    const value = operation === Operation.Remove ? undefined : diffs.take(diffs.packed());
    document = apply(document, steps, operation, value && jsonRoot(value, 0, value.length));
  }
  print(document, out, limit);
}
