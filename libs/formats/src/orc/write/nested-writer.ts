import type { NestedType } from '@millrace/core';
import { StreamKind } from '../format.js';
import { ColumnWriter, type EncodedColumn, SLICE_ROWS, type Vector } from './column-writer.js';
import { IntegerStream } from './integer-stream.js';
import type { Packer } from './packer.js';
import type { ValueSummary } from './statistics.js';

/** A struct, list or map. Its children hold nothing for the rows in which it is NULL. */
export class NestedWriter extends ColumnWriter {
  /** The lengths of lists and maps. */
  protected readonly streams: readonly IntegerStream[];
  protected override readonly valueRows = new Int32Array(SLICE_ROWS);
  private childRows: Int32Array | undefined;

  constructor(
    type: NestedType,
    packer: Packer,
    private readonly children: readonly ColumnWriter[],
  ) {
    super(type, packer);
    this.streams = type.kind === 'struct' ? [] : [new IntegerStream(StreamKind.Length, packer, false)];
  }

  override get byteLength(): number {
    return this.children.reduce((sum, child) => sum + child.byteLength, super.byteLength);
  }

  override endGroup(): void {
    super.endGroup();
    for (const child of this.children) child.endGroup();
  }

  override finish(): EncodedColumn[] {
    return [...super.finish(), ...this.children.flatMap((child) => child.finish())];
  }

  protected writeValues(vector: Vector, rows: Int32Array, count: number): void {
    if ('fields' in vector) return this.writeChildren(vector.fields, rows, count);
    const { words } = vector;
    const columns = vector.children?.columns ?? [];
    const lengths = this.streams.at(0);
    const childRows = (this.childRows ??= new Int32Array(SLICE_ROWS));
    let gathered = 0;
    for (let i = 0; i < count; i++) {
      const end = words[rows[i] + 1];
      lengths?.push(end - words[rows[i]], 0);
      for (let child = words[rows[i]]; child < end; child++) {
        childRows[gathered++] = child;
        if (gathered < SLICE_ROWS) continue;
        this.writeChildren(columns, childRows, gathered);
        gathered = 0;
      }
    }
    this.writeChildren(columns, childRows, gathered);
  }

  protected takeSummary(): ValueSummary {
    return {};
  }

  private writeChildren(vectors: readonly Vector[], rows: Int32Array, count: number): void {
    this.children.forEach((child, index) => child.write(vectors[index], rows, count));
  }
}
